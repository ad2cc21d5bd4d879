"""What there is to know about a column: its name, its unit, its figures, and whether it is a clock."""
