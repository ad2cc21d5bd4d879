"""The error that every front shows to the user as it stands."""

import re

_ENDLESS_WORD = re.compile(r"(\S{200})\S{20,}")


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause in plain words."""

    def __init__(self, message: str) -> None:
        super().__init__(_ENDLESS_WORD.sub(r"\1…", message))
