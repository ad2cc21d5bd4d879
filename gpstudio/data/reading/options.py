"""What a user can tell the reader about a file."""

from collections.abc import Callable
from typing import Literal

from pydantic import AliasChoices, Field, field_validator

from gpstudio.data.value import Value

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
NO_CODES = "none"

DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]
# Called with the share of the work that is done. Whatever it raises cancels the reading.
Progress = Callable[[float], None]


class ReadOptions(Value):
    """Whatever is None is worked out from the file."""

    table: str | None = Field(
        None,
        validation_alias=AliasChoices("table", "sheet"),
        coerce_numbers_to_str=True,
        title="Table",
        description="One of a workbook's sheets or of a text's tables, by name or by number from 1.",
    )
    header_row: int | None = Field(
        None, ge=0, le=10_000, title="Header row", description="The row with the column labels, from 1; 0 for none."
    )
    separator: str | None = Field(
        None, title="Separator", description="One character, or comma, semicolon, tab, space or bar."
    )
    decimal_mark: DecimalMark | None = Field(None, title="Decimal mark", description="A point or a comma.")
    date_order: DateOrder | None = Field(
        None, title="Date order", description="Whether 03/04/2020 is day-first or month-first."
    )
    missing_codes: str | None = Field(
        None, title="Missing-value codes", description="Numbers that mean “missing”, such as -1 999, or none."
    )
    encoding: str | None = Field(None, title="Encoding", description="Such as utf-8, cp1251 or shift_jis.")

    @property
    def codes(self) -> tuple[float, ...] | None:
        return None if self.missing_codes is None else _codes(self.missing_codes)

    @field_validator("missing_codes")
    @classmethod
    def _numbers_or_none(cls, codes: str | None) -> str | None:
        try:
            _codes(codes or NO_CODES)
        except ValueError:
            raise ValueError("The missing-value codes must be numbers with spaces between them, or none.") from None
        return codes

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):  # how Python says that it has no such codec
            raise ValueError(f"There is no text encoding named {encoding}.") from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = (SEPARATORS | {"\\t": "\t"}).get(separator, separator)
        if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n\0':
            raise ValueError(f"The separator must be one punctuation mark, or one of {', '.join(SEPARATORS)}.")
        return separator


def _codes(text: str) -> tuple[float, ...]:
    return () if text.casefold() == NO_CODES else tuple(map(float, text.split()))


AUTOMATIC = ReadOptions()
