"""One form for many groups: bred where their differences do not hide it, and then fitted across them all."""
