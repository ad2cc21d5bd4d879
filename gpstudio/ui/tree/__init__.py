"""The formula drawn as a tree."""
