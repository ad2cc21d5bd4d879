"""A long text of plain numbers takes a shorter way through the reader, which must never change what is read."""

import numpy as np
import pytest

from gpstudio.data.reading import delimited, interpreting, read_text, text_body
from gpstudio.errors import InputError

ROWS = 120
ODD_CELLS = [
    *("", " ", "NA", "n/a", "nan", "inf", "1e999", "-999", "abc", "#", "total", "2024-01-31", "12:30", "true", "5%"),
    *("1.234", "1,234", "1.5", "1,5", "1 234", "950", " 7", "7 ", '"7"', "+7", "7.", ".5", "1d3", "0x1F", "1_0", "−3"),
]
ODD_LINES = ["", "# a remark", "a{0}b{0}c", "1{0}2", "1{0}2{0}3{0}4", "1{0}2{0}3{0}", "{0}{0}", "\nd{0}e{0}f"]


def lines_of(rng, separator, mark=".", digits=4):
    rows = rng.normal(0, 30, (ROWS, 3))
    return [separator.join(f"{value:.{digits}f}".replace(".", mark) for value in row) for row in rows]


def outcome(text):
    try:
        table = read_text(text)
    except InputError as error:
        return str(error)
    return [(one.label, one.kind, one.unit, repr(one.values.tolist())) for one in table.columns], table.notes


@pytest.fixture
def both_ways(monkeypatch):
    """Checks that they agree on a text, and says whether the short way was taken."""
    monkeypatch.setattr(text_body, "CHUNK_CHARACTERS", 900)
    monkeypatch.setattr(text_body, "END_LINES", 15)
    tables, read = [], interpreting.read_plain_numbers
    monkeypatch.setattr(interpreting, "read_plain_numbers", lambda *given: tables.append(read(*given)) or tables[-1])

    def compare(text):
        usual = outcome(text)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "LONG_TEXT_LINES", 0)
            assert outcome(text) == usual, text
        return tables[-1] is not None

    return compare


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", "."), (" ", "."), ("   ", ",")])
def test_plain_numbers_take_the_short_way(both_ways, separator, mark):
    lines = lines_of(np.random.default_rng(0), separator, mark)
    assert both_ways("\n".join(["A title", separator.join("abc"), separator.join("smg"), *lines, "", ""]))
    assert both_ways("\r\n".join(lines))


def test_so_do_gaps_and_stand_ins_which_are_counted_throughout(both_ways):
    lines = lines_of(np.random.default_rng(0), ",")
    lines[1], lines[60], lines[61] = "1.5,,2", "NA,,2", "1,2,-9999"
    assert both_ways("\n".join(["a,b,c", *lines]))


def test_a_row_of_sums_is_still_left_out(both_ways):
    assert not both_ways("\n".join(["a,b", *(f"{row},1.5" for row in range(ROWS)), f",{1.5 * ROWS}\n"]))


def test_an_oddity_anywhere_is_read_as_usual(both_ways):
    rng = np.random.default_rng(0)
    for oddity in [*ODD_CELLS, *ODD_LINES]:
        separator, mark = [(",", "."), (";", ","), ("\t", "."), (";", "."), (" ", ".")][rng.integers(5)]
        lines, at = lines_of(rng, separator, mark, rng.choice([0, 3, 4, 4])), rng.choice([0, 60, 60, 60, ROWS - 1])
        cells = lines[at].split(separator)
        cells[rng.integers(3)] = oddity
        lines[at] = oddity.format(separator) if oddity in ODD_LINES else separator.join(cells)
        both_ways("\n".join([separator.join("abc"), *lines]) + "\n" * rng.integers(2))
