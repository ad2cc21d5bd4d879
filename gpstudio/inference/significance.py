"""The outcome of a test, and how it is written."""

from dataclasses import dataclass

from scipy.special import chdtrc, fdtrc

from gpstudio.expression.printer import format_number

SIGNIFICANT = 0.05
PICKED_BY_THE_SEARCH = "The search picked a form on these same rows, so a test on it is optimistic."


@dataclass(frozen=True)
class Significance:
    test: str  # "F" or "chi-squared"
    statistic: float
    degrees_of_freedom: tuple[int, ...]
    p: float

    def __str__(self) -> str:
        freedom = ", ".join(map(str, self.degrees_of_freedom))
        p = "p < 1e-15" if self.p < 1e-15 else f"p = {self.p:.3g}"
        return f"{'F' if self.test == 'F' else 'χ²'}({freedom}) = {format_number(self.statistic, 4)}, {p}"


def f_test(gain: float, extra: int, remaining: float, freedom: int) -> Significance:
    """Whether `extra` more constants lower a sum of squares by more than chance would."""
    statistic = (max(gain, 0.0) / extra) / (max(remaining, 1e-300) / freedom)
    return Significance("F", statistic, (extra, freedom), float(fdtrc(extra, freedom, statistic)))


def chi_squared_test(statistic: float, freedom: int) -> Significance:
    statistic = max(statistic, 0.0)
    return Significance("chi-squared", statistic, (freedom,), float(chdtrc(freedom, statistic)))
