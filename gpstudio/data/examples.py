"""The tables that come with the program."""

from dataclasses import dataclass, replace
from pathlib import Path

from gpstudio.data.holdout import Holdout
from gpstudio.data.reading import read_table
from gpstudio.data.recipe import Recipe, default_recipe
from gpstudio.data.table import Table
from gpstudio.resources import resource_path


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    credit: str
    file: str
    target: str
    holdout: Holdout | None = None  # in place of the usual one

    @property
    def path(self) -> Path:
        return resource_path("examples", self.file)

    def load(self) -> tuple[Table, Recipe]:
        table = read_table(self.path)
        recipe = default_recipe(table, self.target)
        return table, recipe.changed(holdout=self.holdout or recipe.holdout)


EXAMPLES = (
    Example(
        "Exchange equation",
        "US prices from money, output and interest, 1959 to 1988.",
        "US Bureau of Economic Analysis and Federal Reserve Board, through FRED and gretl. The figures are as revised "
        "to 2022, so they give a velocity of money of 1.79, where Koza's paper of 1990 has 1.65.",
        "exchange_equation.csv",
        "GD",
    ),
    Example(
        "Kepler's third law",
        "The length of each planet's year, from its distance to the Sun.",
        "Rounded figures for the eight planets, as in NASA's planetary fact sheets.",
        "kepler.csv",
        "period",
    ),
    Example(
        "Damped oscillation",
        "A swinging mass that comes to rest. Simulated, with noise.",
        "Simulated: 2.5 exp(−0.3 t) cos(3 t), plus normal noise with a standard deviation of 0.01.",
        "damped_oscillation.csv",
        "x",
    ),
)

# The problems with data from Koza, "A Genetic Approach to Econometric Modeling" (1990), by its section numbers.
KOZA_EXAMPLES = (
    Example(
        "Koza 4.1: a quartic",
        "A polynomial that needs no constants.",
        "Simulated: x⁴ + x³ + x² + x at 20 random points.",
        "koza_quartic.csv",
        "y",
    ),
    Example(
        "Koza 4.2: a quadratic",
        "A polynomial whose two constants have to be found.",
        "Simulated: 2.718 x² + 3.1416 x at 20 random points.",
        "koza_quadratic.csv",
        "y",
    ),
    replace(
        EXAMPLES[0],
        title="Koza 5.1: prices, from 1959 to 1978",
        description="The exchange equation, tested on the ten years after. Revised figures give V = 1.79.",
        holdout=Holdout(rule="range", first_row=81, last_row=120),
    ),
    replace(
        EXAMPLES[0],
        title="Koza 5.2: prices, from 1969 to 1988",
        description="The exchange equation, tested on the ten years before. Revised figures give V = 1.79.",
        holdout=Holdout(rule="range", first_row=1, last_row=40),
    ),
)
