"""How measurements scatter about a model: likelihood, working weights, whitening and covariance."""
