"""Genetic programming on plain trees: the two papers' methods, and what `auto` runs without sums of products."""
