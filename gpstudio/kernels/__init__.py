"""Compiled evaluation and constant fitting."""
