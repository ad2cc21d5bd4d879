"""Importing a table, choosing its roles, and preparing it."""
