"""Working a nested law out of precise data: peel off the plain terms, undo the function around the rest, and repeat."""
