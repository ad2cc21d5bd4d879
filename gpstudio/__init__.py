"""GP Studio finds the equation behind a table of data."""

__version__ = "0.1.0"
