"""Everything a user can set about a search. The window builds its forms from these titles, limits and explanations."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gpstudio.errors import InputError
from gpstudio.expression.functions import DEFAULT_FUNCTIONS, SELECTABLE_FUNCTIONS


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


class Limits(Settings):
    """How long and how wide one stretch of a search runs. None of this changes what a given generation holds."""

    max_time: float | None = Field(
        30.0, gt=0, title="Time limit", description="Seconds to search for. An exact fit ends the search sooner."
    )
    generations: int | None = Field(
        None,
        ge=1,
        le=1_000_000_000,
        title="Generations",
        description="Stop after this many generations. One seed and generation count always give one result.",
    )
    stall_limit: int | None = Field(
        None,
        ge=1,
        le=1_000_000_000,
        title="Stall limit",
        description="Stop after this many generations in a row without a better model.",
    )
    jobs: int | None = Field(
        None, ge=1, le=1024, title="Cores", description="How many cores to search on. Left open, all of them."
    )


class GPSettings(Settings):
    """Genetic programming, which evolves the form of the equation."""

    population: int = Field(
        1024, ge=16, le=100_000, title="Population", description="New formulas bred and fitted in each generation."
    )
    crossover_rate: float = Field(
        0.15,
        ge=0,
        le=1,
        title="Crossover rate",
        description="The share of new formulas that combine parts of two parents. The rest are mutations of one.",
    )
    max_size: int = Field(
        60, ge=3, le=120, title="Largest model", description="The most nodes that a model's tree may have."
    )


class DESettings(Settings):
    """Differential evolution, which fits the constants of each formula."""

    population: int = Field(
        12, ge=4, le=256, title="Population", description="Sets of constants that compete within one formula."
    )
    generations: int = Field(
        4,
        ge=0,
        le=10_000,
        title="Generations",
        description="Rounds of improvement for each formula. More finds awkward constants but tries fewer formulas.",
    )
    f_start: float = Field(
        0.9, gt=0, le=2, title="F at the start", description="Step size in the first round. Large steps explore."
    )
    f_end: float = Field(
        0.5, gt=0, le=2, title="F at the end", description="Step size in the last round. Small steps refine."
    )
    crossover_rate: float = Field(
        0.9, ge=0, le=1, title="Crossover rate", description="The chance that a trial changes each constant."
    )
    stall_limit: int = Field(
        2, ge=1, le=10_000, title="Stall limit", description="Give up after this many rounds without improvement."
    )
    tolerance: float = Field(
        1e-8,
        ge=0,
        le=1,
        title="Tolerance",
        description="Stop once the squared error is below this share of the target's variance.",
    )


class SearchSettings(Settings):
    """What defines a search. A run can be continued only while these and its data stay the same."""

    method: Literal["auto"] = Field("auto", title="Method", description="How formulas are bred and fitted.")
    functions: tuple[str, ...] = Field(DEFAULT_FUNCTIONS, title="Functions", description="What a formula may use.")
    constants: bool = Field(True, title="Constants", description="Whether a formula may contain numbers.")
    seed: int = Field(
        0, ge=0, le=2**32 - 1, title="Seed", description="Starts the random choices. Change it for a second opinion."
    )
    gp: GPSettings = Field(default_factory=lambda: GPSettings.checked(), title="Genetic programming")
    de: DESettings = Field(default_factory=lambda: DESettings.checked(), title="Differential evolution")

    @field_validator("functions")
    @classmethod
    def _known_functions_in_table_order(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        choices = ", ".join(SELECTABLE_FUNCTIONS)
        if not names:
            raise ValueError("No function is chosen. Choose at least one for the formulas to use.")
        for name in names:
            if name not in SELECTABLE_FUNCTIONS:
                raise ValueError(f"There is no function named {name!r}. Choose from: {choices}.")
        return tuple(name for name in SELECTABLE_FUNCTIONS if name in names)
