"""Asking for differential equations or a forecast, and running the models that are found."""
