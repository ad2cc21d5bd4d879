"""From finished formulas to the Pareto front, the recommended model and the reason for it."""
