"""Formulas as plain trees: the table of functions, the parser, the printer and the simplifier."""
