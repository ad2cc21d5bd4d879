"""Judging a finished formula against data."""
