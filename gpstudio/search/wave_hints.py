"""Formulas to seed a search with, where its best model leaves a wave of too many turns for a guess to hit."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Constant, Node, Variable, call, size
from gpstudio.problem.regression import Problem
from gpstudio.problem.spectrum import strongest_waves

_FEWEST_TURNS = 8  # slower waves are within reach of the breeder's own guesses
_MOST_WAVES = 3
_MOST_COLUMNS = 12
_LARGEST_BASE = 40  # nodes
_LONGEST_WAIT = 32  # generations


def are_hints_due(generation: int) -> bool:
    return generation & (generation - 1) == 0 or generation % _LONGEST_WAIT == 0


def wave_hints(problem: Problem, best: Node | None, functions: Collection[str]) -> Iterator[Node]:
    """The model with one wave after another added, each both steady and damped."""
    wave = next((name for name in ("sin", "cos") if name in functions), None)
    model = best or Constant(problem.mean)
    if wave is None or problem.framing or size(model) > _LARGEST_BASE:
        return
    # Among many columns, a wave most likely follows one that rises down the table, as time does.
    names = sorted(problem.names, key=lambda name: np.any(np.diff(problem.columns[name]) < 0))[:_MOST_COLUMNS]
    for _ in range(_MOST_WAVES):
        left = problem.target - problem.predicted(model)
        peaks = (
            (name, peak) for name in names for peak in strongest_waves(problem.columns[name], left, 1, _FEWEST_TURNS)
        )
        if not (found := next(((name, peak.frequency) for name, peak in peaks if peak.is_clear), None)):
            return
        steady = _wave(wave, *found, problem.columns[found[0]], left)
        fits = [problem.fit(call("add", model, steady), steps=15)]
        if "exp" in functions:
            decay = call(
                "exp", call("mul", Constant(-0.1 / np.abs(problem.columns[found[0]]).max()), Variable(found[0]))
            )
            fits.append(problem.fit(call("add", model, call("mul", steady, decay)), steps=15))
        yield from (fit.tree for fit in fits if math.isfinite(fit.error))
        model = min(fits, key=lambda fit: fit.error).tree


def _wave(function: str, name: str, frequency: float, places: FloatArray, values: FloatArray) -> Node:
    phasor = 2 * complex(np.mean(values * np.exp(-1j * frequency * places)))
    phase = float(np.angle(phasor)) + math.pi / 2 * (function == "sin")
    angle = call("add", call("mul", Constant(frequency), Variable(name)), Constant(phase))
    return call("mul", Constant(abs(phasor)), call(function, angle))
