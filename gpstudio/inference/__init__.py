"""The statistics of a finished model: tests, comparisons, derived quantities, profile intervals and calibration."""
