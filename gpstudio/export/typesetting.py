"""LaTeX drawn as SVG, where that can be done well and quickly."""

import re
from functools import lru_cache
from threading import Lock

FONT_SIZE = 24  # pixels

# As text, a name is laid out in one piece, and its underscores are not spaced as operators.
_PLAIN_NAME = re.compile(r"\\mathrm\{(?:[A-Za-z0-9]|\\_)+\}")
_TOKEN = re.compile(r"(?<=\\text\{)\w+|\\[a-zA-Z]+|\\.|\S")
_LEADING_MINUS = re.compile(r"(?:(?<=\()|(?<=[=,>] ))-")  # ziamath would space it as a subtraction
# ziamath lays out each group twice, so its time doubles with every level of nesting. This much takes about 0.4 s.
_MOST_WORK = 1000
_one_at_a_time = Lock()  # ziamath reads its glyphs through one shared file position


@lru_cache(maxsize=512)
def typeset_svg(latex: str, colour: str = "black") -> str | None:
    """The baseline is at zero. None if the text is nested too deeply, or has a letter that the font lacks."""
    latex = _PLAIN_NAME.sub(lambda name: name[0].replace("mathrm", "text", 1).replace(r"\_", "_"), latex)
    if _work(latex) > _MOST_WORK:
        return None
    import ziamath

    ziamath.config.svg2 = False  # Qt draws only the older kind
    # Glyphs inherit their colour. Given one, ziamath would paint it over a coloured digit that comes before a blank.
    ziamath.config.math.color = ""
    with _one_at_a_time:
        typeset = ziamath.Latex(_LEADING_MINUS.sub("{-}", latex), size=FONT_SIZE)
        if not all(map(typeset.font.glyphindex, latex)):
            return None
        return typeset.svg().replace("<svg ", f'<svg fill="{colour}" ', 1)


def _work(latex: str) -> int:
    depth = work = 0
    for token in _TOKEN.findall(latex):
        depth += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end"))
        work += 2**depth * (token not in ("{", "}") and not token.isdigit())
    return work
