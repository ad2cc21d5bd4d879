"""What a user rules out or asks of every model: the settings, the checks, and searching within them."""
