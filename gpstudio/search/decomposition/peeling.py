"""Telling the terms that belong to a law from those that only mimic the rest of it."""

from gpstudio.search.decomposition.atoms import Powers
from gpstudio.search.decomposition.partial_fit import PartialFit
from gpstudio.search.decomposition.pursuit import WIDE, SparseFit
from gpstudio.search.decomposition.scales import typical_log_error

_STEADY = 0.05  # the share by which a true term's coefficient may move as other terms are dropped
_NEAR = 1.5  # nats on each row; past this loss, true terms too begin to stand in for dropped ones
_SLIGHT, _CLEAR, _CHIEF = 0.03, 0.15, 0.6  # nats on each row that a term must save
_NEARLY_WHOLE = 0.03


def peels(fit: PartialFit) -> list[dict[Powers, float]]:
    """Up to three guesses, the likeliest first."""
    pursuit = fit.pursuit()
    pursuit.grow(fit.terms, WIDE._replace(rounds=0))
    shorter = list(pursuit.shortenings())
    longest = shorter[0].terms

    def worth(nats: float) -> SparseFit:
        return min(shorter, key=lambda one: typical_log_error(one.residuals) + nats * len(one.terms))

    slight, clear = worth(_SLIGHT).terms, worth(_CLEAR).terms
    # A mimic's coefficient depends on which other mimics are there.
    near = [
        one.terms
        for one in shorter
        if typical_log_error(one.residuals) < typical_log_error(shorter[0].residuals) + _NEAR
    ]
    steady = {
        powers: value
        for powers, value in longest.items()
        if powers in slight
        and all(abs(terms.get(powers, value) - value) < _STEADY * abs(value) for terms in near)
        and sum(powers in terms for terms in near) > len(near) // 2
    }
    distinct: dict[frozenset[Powers], dict[Powers, float]] = {}
    for terms in (steady, {powers: longest[powers] for powers in worth(_CHIEF).terms}, clear):
        distinct.setdefault(frozenset(terms), {powers: _plain(value) for powers, value in terms.items()})
    return list(distinct.values())


def _plain(coefficient: float) -> float:
    """Many terms have no coefficient at all, or a half. This is only a start, and is refitted."""
    whole = round(2 * coefficient) / 2 if abs(coefficient) < 1e6 else coefficient
    return float(whole) if abs(coefficient - whole) < _NEARLY_WHOLE * min(abs(coefficient), 1) else coefficient
