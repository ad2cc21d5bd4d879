"""The tables that come with the program."""

from dataclasses import dataclass
from pathlib import Path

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

    @property
    def path(self) -> Path:
        return resource_path("examples", self.file)

    def load(self) -> tuple[Table, Recipe]:
        table = read_table(self.path)
        return table, default_recipe(table, self.target)


EXAMPLES = (
    Example(
        "Exchange equation",
        "US prices from money, output and interest, 1959 to 1988.",
        "US Bureau of Economic Analysis and Federal Reserve Board, through FRED and gretl; figures as revised to 2022.",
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
