"""Asking for differential equations, and running the models that are found."""
