"""What every group of settings is: immutable, and checked with plain messages."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gpstudio.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build from a user's values, with a plain message if one cannot be used."""
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "value_error":
                raise InputError(str(first["ctx"]["error"])) from None
            name = ".".join(map(str, first["loc"]))
            raise InputError(f"The setting {name} cannot be {first['input']!r}. {first['msg']}.") from None

    def changed(self, **values: Any) -> Self:
        return self.checked(**(dict(self) | values))
