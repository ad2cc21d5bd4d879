"""Finding a system of differential equations as a whole, by its fit to the trajectories."""
