"""The search as scikit-learn estimators. Users import them from `gpstudio` itself."""
