"""Between a recipe and its target line."""
