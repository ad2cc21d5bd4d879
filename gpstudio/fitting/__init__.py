"""Fitting and tidying a formula's constants. It holds training rows only, so held-out targets cannot reach a search."""
