"""Reading, preparing and splitting tables."""
