"""From the labels that people give columns to names that a formula can use."""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from gpstudio.data.columns.label_units import split_unit
from gpstudio.expression.functions import RESERVED_NAMES

_LONGEST_NAME = 60
_SIGN_WORDS = (
    {"<=": "at most", "≤": "at most", ">=": "at least", "≥": "at least", "<": "under", ">": "over"}
    | {"+": "plus", "-": "minus", "−": "minus", "–": "minus", "±": "plus minus"}
)  # fmt: skip
# Between two words or numbers, a dash is a hyphen.
_SIGN = re.compile(r"[<>]=?|[≤≥+±]|(?<!\w)(?<!\w )[-−–]|[-−–](?! ?\w)")


def distinct_labels(labels: Sequence[str]) -> list[str]:
    """Name empty labels by their position, and number repeated ones."""
    taken = set(labels)
    seen: Counter[str] = Counter()
    distinct = []
    for position, label in enumerate(labels):
        seen[label] += 1
        if not label or seen[label] > 1:
            label = _numbered(label or f"x{position}", taken)
            taken.add(label)
        distinct.append(label)
    return distinct


def identifiers_for(labels: Sequence[str]) -> list[str]:
    """One distinct identifier a label. A label that is usable as it stands keeps its spelling, wherever it stands."""
    short = [_spelled(split_unit(label)[0]) for label in labels]
    uses = Counter(short)
    taken = {label for label in labels if is_identifier(label)}
    identifiers = []
    for label, name in zip(labels, short, strict=True):
        identifier = label if is_identifier(label) else new_identifier(name if uses[name] == 1 else label, taken)
        taken.add(identifier)
        identifiers.append(identifier)
    return identifiers


def new_identifier(label: str, taken: Collection[str]) -> str:
    name = _spelled(label)
    return _numbered(name if is_identifier(name) else f"{name}_", taken)


def category_identifier(column: str, category: str, taken: Collection[str]) -> str:
    """Signs are spelled out, since they may be all that tells `A+` from `A-`, or `>50K` from `<=50K`."""
    return new_identifier(f"{column} {_SIGN.sub(lambda sign: f' {_SIGN_WORDS[sign[0]]} ', category)}", taken)


def is_identifier(name: str) -> bool:
    plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name) and "·" not in name
    taken = keyword.iskeyword(name) or name in RESERVED_NAMES or name.startswith("_")
    return plain and not taken and len(name) <= 2 * _LONGEST_NAME


def _spelled(label: str) -> str:
    # Python reads names in this normal form, in which the micro sign is a Greek mu and a raised 2 is a plain one.
    text = unicodedata.normalize("NFKC", label[:_LONGEST_NAME])
    words = "".join(letter if f"x{letter}".isidentifier() and letter not in "_·" else " " for letter in text).split()
    name = "_".join(words)
    return (name if name.isidentifier() else f"x_{name}".rstrip("_"))[:_LONGEST_NAME].rstrip("_")


def _numbered(name: str, taken: Collection[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name.rstrip('_')}_{number}"
    return candidate
