"""What to search for and how: the sections beside the results."""
