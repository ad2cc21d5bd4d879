"""Running a model forwards in time: simulations of differential equations, and forecasts."""
