"""Plots: Qt-free descriptions of what to draw, and the one widget that draws them."""
