"""Differential equations, run forwards in time."""
