"""Telling from its label that a column holds the measurement errors of another."""

import re

import numpy as np

from gpstudio.data.columns.label_units import split_unit
from gpstudio.data.table import Kind, Table

_WORD = (
    r"(?:(?:std?|standard) ?)?err(?:ors?)?|unc(?:ert(?:ainty)?)?|(?:std?|standard) ?dev(?:iation)?|std|sem|sd|±|\+/-"
)
# On their own these are a stress, a conductivity or selenium.
_AFFIX = rf"{_WORD}|sig(?:ma)?|σ|se"
_JOINED = r"err(?:or)?|sig(?:ma)?|σ|unc"
_AFFIXED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(.+?) (?:{_AFFIX})",
        rf"(?:{_AFFIX}|e) (?:(?:of|in|on) )?(.+)",
        rf"(.+?)(?:{_JOINED})",
        rf"(?:{_JOINED})(.+)",
        r"s ?([xyz])",
    )
]
_MENTION = re.compile(rf"(?:.* )?(?:{_WORD})(?: .*)?", re.IGNORECASE)
_MEAN = re.compile(r"^(?:mean|avg|average) | (?:mean|avg|average)$", re.IGNORECASE)


def error_columns(table: Table) -> dict[str, str]:
    """For each column of errors, the column that they are of: `yerr`, `sigma_y`, or a plain `sd` to its right."""
    numbers = [column for column in table.columns if column.kind is Kind.NUMBER]
    names = [_words(column.label) for column in numbers]
    owners = {_MEAN.sub("", name).casefold(): column for name, column in zip(names, numbers, strict=True)}
    owners |= {name.casefold(): column for name, column in zip(names, numbers, strict=True)}
    owners |= dict(zip(names, numbers, strict=True))
    found = {}
    for position, (name, column) in enumerate(zip(names, numbers, strict=True)):
        stems = [match[1] for pattern in _AFFIXED if (match := pattern.fullmatch(name))]
        owner = next((owners[key] for stem in stems for key in (stem, stem.casefold()) if key in owners), None)
        # Beside one other column, an error is what was measured.
        if not owner and position > 1:
            word = _AFFIX if names[position - 1].casefold() in ("y", "mean") else _WORD
            owner = numbers[position - 1] if re.fullmatch(word, name, re.IGNORECASE) else None
        if owner and owner is not column and not np.any(column.values < 0):
            found[column.identifier] = owner.identifier
    return found


def mentions_errors(label: str) -> bool:
    """As `flux err low` and `relative uncertainty` do."""
    return _MENTION.fullmatch(_words(label)) is not None


def sounds_like_errors(label: str) -> bool:
    words = _words(label)
    return mentions_errors(label) or any(one.fullmatch(words) for one in (*_AFFIXED, re.compile(f"(?i){_AFFIX}")))


def _words(label: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_unit(label)[0][:200])
    return " ".join(re.sub(r"[_.()]|(?<!/)-", " ", name).split())
