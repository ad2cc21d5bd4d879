"""What a search minimises. It holds training rows only, so held-out targets cannot reach a search."""
