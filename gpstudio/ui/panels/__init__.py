"""The views of the results. Each observes the workspace, and `ui.pages` arranges them."""
