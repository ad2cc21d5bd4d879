"""Models of a column's own past, run forwards: forecasts, their bands and their errors."""
