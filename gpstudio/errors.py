"""The error that every front shows to the user as it stands."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause in plain words."""
