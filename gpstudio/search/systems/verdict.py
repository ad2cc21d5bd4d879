"""From the best systems to each equation's models, and the sentence on why the first is recommended."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpstudio.analysis.metrics import measure
from gpstudio.analysis.model import Model
from gpstudio.analysis.trajectory_fit import Start, TrajectoryFit
from gpstudio.arrays import FloatArray, IntArray
from gpstudio.dynamics.chaos import is_chaotic
from gpstudio.dynamics.shooting import Shot
from gpstudio.expression.printer import format_formula, format_number
from gpstudio.expression.tree import free_constants
from gpstudio.model_selection.flaws import POLE
from gpstudio.model_selection.scoring import score
from gpstudio.model_selection.system_evidence import whitened_slopes
from gpstudio.model_selection.verdict import Verdict
from gpstudio.search.results import Snapshot
from gpstudio.search.systems.ladder import Entry
from gpstudio.search.systems.search import SystemSearch

_REDUNDANT = 1e-5  # a singular value under this share of the largest is only the error of the differences
_CLOSE_CALL = math.log(4)
_FEWEST_DIGITS, _MOST_DIGITS = 3, 8


def verdicts(search: SystemSearch, entries: Sequence[Entry]) -> dict[int, Verdict]:
    """By the places of the differential equations. Close calls are whole systems, with one number in all of them."""
    odds = np.exp(entries[0].score - np.array([one.score for one in entries]))
    systems = [models_of(search, one.shot, support) for one, support in zip(entries, odds / odds.sum(), strict=True)]
    reason = _reason(search, entries, systems[0])
    return {
        place: Verdict((best,), best, reason, tuple(others))
        for place, (best, *others) in zip(search.system.equations, zip(*systems, strict=True), strict=True)
    }


def with_verdict(snapshot: Snapshot, verdict: Verdict) -> Snapshot:
    """The bred models stay on the front where they are smaller, or larger and closer to the derivative."""
    best = verdict.recommended
    assert best
    others = [replace(one, support=None) for one in snapshot.front if not one.trajectory]
    smaller = [one for one in others if one.complexity < best.complexity and one.loss > best.loss]
    larger = [one for one in others if one.complexity > best.complexity and one.loss < best.loss]
    is_typed = len(others) == 1 and any(one.name for one in free_constants(best.tree))
    front = (best,) if is_typed else (*smaller, best, *larger)
    changes = {"recommended": best, "reason": verdict.reason, "alternatives": verdict.alternatives}
    return replace(snapshot, front=front, is_best_fit=True, centred_line=None, **changes)  # type: ignore[arg-type]


@np.errstate(all="ignore")
def models_of(search: SystemSearch, shot: Shot, support: float | None = None) -> tuple[Model, ...]:
    """One for each differential equation. Their errors are those of the derivative, as for any other model of it."""
    data, equations, noise = shot.shooting.data, shot.equations, search.noise()
    likelihoods = noise.likelihoods(shot)
    measurements = shot.shooting.counts.sum()
    freedom = max(int(measurements) - shot.starts.size - len(equations.constants), 1)
    values = dict(zip(equations.names, equations.constants.tolist(), strict=True))
    held = shot.shooting.bounds.holding({name: value for name, value in values.items() if name})
    slopes = whitened_slopes(shot, noise, likelihoods) * [name not in held for name in equations.names]
    # What a constant does before the starting values give way, against which what is left counts as nothing.
    lengths = np.sqrt(shot.normal_equations[0].sum(axis=0).diagonal()[shot.starts.shape[1] :])
    root = _covariance_root(slopes, np.where(lengths > 0, lengths, 1.0)) * math.sqrt(measurements / freedom)
    starts = tuple(Start(data.first_row(row), tuple(shot.path[row].tolist())) for row in data.whole.firsts.tolist())
    whole = TrajectoryFit(
        tuple(map(format_formula, equations.trees)),
        starts,
        (),
        freedom,
        is_piecewise=len(shot.starts) > len(starts),
        is_correlated=any(one.process is not None for one in likelihoods.values()),
    )
    models, simulated = [], search.simulated(shot)
    for tree, places, dataset, state in zip(
        equations.trees, equations.places, search.datasets, search.system.moved, strict=True
    ):
        model = score(tree, dataset, search.on_all_rows)
        if dataset.task.has_unmeasured_states:  # there is no derivative to compare with
            is_measured = ~np.isnan(data.observed) & (state not in noise.models or np.arange(len(data.sizes)) == state)
            model = replace(model, training=measure(shot.path[is_measured], data.observed[is_measured]), held_out=None)
        rows = tuple(tuple(root[place].tolist()) if np.isfinite(root[place]).all() else None for place in places)
        measured = state - search.system.states[state].order
        estimate = likelihoods[measured].estimate if search.learns_noise and measured in likelihoods else None
        r2, held_out_r2 = _explained(search, measured, *simulated) if simulated else (None, None)
        models.append(
            replace(
                model,
                digits=_digits(equations.constants[list(places)], root[list(places)], model.digits, shot.is_exact),
                # The noisy measurements may stray past a pole, or where a formula is undefined, though the path cannot.
                flaw=None if model.flaw == POLE or dataset.task.has_unmeasured_states else model.flaw,
                cost=search.settings.constraints.cost(tree),
                noise=estimate,
                support=None if support is None else float(support),
                trajectory=replace(whole, root=rows, r2=r2, held_out_r2=held_out_r2),
            )
        )
    return tuple(models)


def _explained(search: SystemSearch, state: int, rows: IntArray, path: FloatArray) -> list[float | None]:
    """The state's R² on the rows that were fitted, and on those that were held out."""
    observed, held_out = (
        search.recording.observed[state, rows],
        search.recording.held_out[rows] & (not search.on_all_rows),
    )
    parts = (part & ~np.isnan(observed) for part in (~held_out, held_out))
    return [measure(path[part, state], observed[part]).r2 if part.any() else None for part in parts]


def _covariance_root(slopes: FloatArray, lengths: FloatArray) -> FloatArray:
    """A row for each constant, of NaN if the data do not determine it."""
    if not slopes.size:
        return np.empty((0, 0))
    _, singular, directions = np.linalg.svd(np.nan_to_num(slopes / lengths), full_matrices=False)
    is_seen = singular > _REDUNDANT * max(singular.max(), 1e-2)
    is_determined = np.square(directions[is_seen]).sum(axis=0) > 1 - 1e-4
    root = np.zeros((len(lengths), len(singular)))
    root[:, is_seen] = directions[is_seen].T / singular[is_seen] / lengths[:, None]
    return np.where(is_determined[:, None], root, np.nan)


def _digits(constants: FloatArray, root: FloatArray, usual: int, is_exact: bool) -> int:
    """Down to the first digit of a standard error."""
    if is_exact or not root.size:
        return min(usual, _MOST_DIGITS)
    needed = np.nan_to_num(np.log10(np.abs(constants) / np.linalg.norm(root, axis=1)), posinf=0.0).max() + 1
    return int(np.clip(np.ceil(needed), _FEWEST_DIGITS, _MOST_DIGITS))


def _reason(search: SystemSearch, entries: Sequence[Entry], models: Sequence[Model]) -> str:
    shot = entries[0].shot
    if search.is_typed:
        reason = "The constants and the starting values are fitted to the trajectory itself."
    elif shot.is_exact:
        reason = "It is the simplest system found whose simulation fits the training rows exactly."
    else:
        doubt = ", but it is a close call" * any(one.score < entries[0].score + _CLOSE_CALL for one in entries[1:])
        reason = f"Fitted to the trajectory itself, this system is the best supported for its size{doubt}."
    if not search.follows(shot):
        subject = "The system does not follow" if search.is_typed else "No system was found that follows"
        subject = "It is chaotic, so no single run follows" if is_chaotic(shot) else subject
        reason += f" {subject} the data from the start to the end."
    if len(shot.starts) > len(shot.shooting.data.whole.firsts):
        rows = format_number(round(float(shot.shooting.pieces.counts.mean())))
        reason += f" It was fitted in pieces of about {rows} rows, each with its own starting values."
    return reason
