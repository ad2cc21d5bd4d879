"""Asking for a forecast, and showing it."""
