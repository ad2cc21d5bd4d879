"""For each constant, whether the groups differ: an F-test between one value for all and one for each."""

from dataclasses import dataclass

from gpstudio.inference.deviance import Deviance
from gpstudio.inference.significance import SIGNIFICANT, Significance, f_test

_MOST_CONSTANTS = 12  # in one group's formula, since each takes a fit


@dataclass(frozen=True)
class GroupDifference:
    constant: str
    is_by_group: bool  # in the model itself
    significance: Significance | None  # None if the rows cannot tell

    @property
    def description(self) -> str:
        if not (test := self.significance):
            return f"The rows cannot tell whether the groups differ in {self.constant}."
        if test.p < SIGNIFICANT:
            return f"The groups differ in {self.constant}{', which the model shares' * (not self.is_by_group)}: {test}."
        return f"The groups show no significant difference in {self.constant}: {test}."


def group_differences(deviance: Deviance) -> list[GroupDifference]:
    """The other constants stay shared, or by group, as the model has them."""
    stems = deviance.constants.stems
    if not (deviance.is_smooth and 0 < len(stems) <= _MOST_CONSTANTS) or deviance.is_exact:
        return []
    by_group = {stem for stem, varies in zip(stems, deviance.constants.varies, strict=True) if varies}
    own, found = deviance.own_group_fit, []
    for stem in stems:
        other = deviance.group_fit(by_group ^ {stem})
        shared, free = (other, own) if stem in by_group else (own, other)
        extra, freedom = free.rank - shared.rank, deviance.rows - free.rank
        is_known = extra > 0 and freedom > 0 and shared.value < float("inf")
        test = f_test(shared.value - free.value, extra, free.value, freedom) if is_known else None
        found.append(GroupDifference(stem, stem in by_group, test))
    return found
