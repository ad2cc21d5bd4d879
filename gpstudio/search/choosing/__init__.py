"""From a method's finalists to the front, the recommended model and the reason for it."""
