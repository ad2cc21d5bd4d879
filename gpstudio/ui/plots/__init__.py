"""The one widget that draws a chart."""
