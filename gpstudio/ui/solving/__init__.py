"""Equations, and the inverse, derivative or integral of a table: asking for them, and showing the answers."""
