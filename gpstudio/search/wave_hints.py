"""Formulas to seed a search with, where its best model leaves a wave of too many turns for a guess to hit."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.calculus import ONE
from gpstudio.expression.tree import Constant, Node, Variable, call, size
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.spectrum import strongest_waves

_FEWEST_TURNS = 8  # slower waves are within reach of the breeder's own guesses
_MOST_WAVES = 3
_MOST_COLUMNS = 12
_LARGEST_BASE = 40  # nodes
_USUAL_WAIT = 32  # generations


def are_hints_due(generation: int) -> bool:
    """Four times for each doubling of the search, at most."""
    return generation & (generation - 1) == 0 or generation % max(_USUAL_WAIT, 2 ** generation.bit_length() // 8) == 0


def wave_hints(problem: Problem, best: Node | None, functions: Collection[str]) -> Iterator[Node]:
    """The model with one wave after another added: steady, damped, or with a height that itself comes in waves."""
    function = next((name for name in ("sin", "cos") if name in functions), None)
    model = best or Constant(problem.mean)
    if function is None or problem.framing or size(model) > _LARGEST_BASE:
        return
    # Among many columns, a wave most likely follows one that rises down the table, as time does.
    names = sorted(problem.names, key=lambda name: np.any(np.diff(problem.columns[name]) < 0))[:_MOST_COLUMNS]
    for _ in range(_MOST_WAVES):
        left = problem.target - problem.predicted(model)
        waves = ((name, _wave(function, name, problem, left, _FEWEST_TURNS, must_be_clear=True)) for name in names)
        name, wave = next(((name, wave) for name, wave in waves if wave), ("", None))
        if wave is None:
            return
        shapes = [wave]
        if "exp" in functions:
            rate = Constant(-0.1 / float(np.abs(problem.columns[name]).max()))
            shapes.append(call("mul", wave, call("exp", call("mul", rate, Variable(name)))))
        plain_count, values = len(shapes), problem.predicted(wave)
        shares = (left - values) / root_mean_square(values) * (values / root_mean_square(values))
        if swell := _wave(function, name, problem, shares, fewest_turns=1, must_be_clear=False):
            shapes.append(call("mul", wave, call("add", ONE, swell)))
        fits = [problem.fit(call("add", model, shape), steps=15) for shape in shapes]
        yield from (fit.tree for fit in fits if math.isfinite(fit.error))
        # A swell fits part of any second wave too, and would then spoil the search for that one.
        model = min(fits[:plain_count], key=lambda fit: fit.error).tree


def _wave(
    function: str, name: str, problem: Problem, values: FloatArray, fewest_turns: float, must_be_clear: bool
) -> Node | None:
    places = problem.columns[name]
    peak = next(iter(strongest_waves(places, values, 1, fewest_turns)), None)
    if peak is None or (must_be_clear and not peak.is_clear):
        return None
    phasor = 2 * complex(np.mean(values * np.exp(-1j * peak.frequency * places)))
    phase = float(np.angle(phasor)) + math.pi / 2 * (function == "sin")
    angle = call("add", call("mul", Constant(peak.frequency), Variable(name)), Constant(phase))
    return call("mul", Constant(abs(phasor)), call(function, angle))
