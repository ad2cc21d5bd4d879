"""Whatever is typed, and however large, is read or refused in a few words."""

import random
from contextlib import suppress

import pytest

from gpstudio.data.reading import read_text
from gpstudio.errors import InputError
from gpstudio.expression.definitions import read_constant, read_definition, read_with_own_names
from gpstudio.expression.equations import EquationError, read_equation
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import size
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line
from tests import random_text

ROWS = (f"{n},{n % 7},{n % 5},{'abc'[n % 3]},2020-01-{n:02},{n % 4}" for n in range(1, 25))
TABLE = read_text("\n".join(["t,x,flow rate,site,day,y", *ROWS]))
HILL = {"hill": read_definition("hill(u) = u^2/(1 + u^2)", (), {})}
MOST_NODES = 300_000


def line_trees(text):
    equations = read_line(TABLE, default_recipe(TABLE), text).recipe.equations
    return [one.form.stated(one.target, one.inputs).right for one in equations if one.form]


READERS = {
    "formula": lambda text: [parse_formula(text)],
    "own names": lambda text: [read_with_own_names(text, TABLE.identifiers, {}, HILL)],
    "definition": lambda text: [read_definition(f"q(x) = {text}", (), HILL).body],
    "constant": lambda text: [read_constant(f"q = {text}").leaf],
    "equation": lambda text: [read_equation(f"y' = {text}").residual],
}


def count_read(reader, texts):
    count = 0
    for text in texts:
        with suppress(InputError):
            assert all(size(tree) < MOST_NODES for tree in reader(text))
            count += 1
    return count


@pytest.mark.parametrize("name", READERS)
def test_formulas(name):
    chance = random.Random(0)
    garbled = (random_text.garbled(chance, random_text.formula(chance)) for _ in range(500))
    assert count_read(READERS[name], [*garbled, *random_text.extreme_formulas()]) > 0


def test_target_lines():
    chance = random.Random(0)
    garbled = (random_text.garbled(chance, random_text.line(chance)) for _ in range(2000))
    assert count_read(line_trees, [*garbled, *random_text.extreme_lines()]) > 50


def test_a_long_condition_is_not_repeated_in_its_error():
    with pytest.raises(EquationError, match="has no value") as caught:
        read_equation("y' = y", ["y(0) = " + "k" * 5000])
    assert len(caught.value.marked) < 400
