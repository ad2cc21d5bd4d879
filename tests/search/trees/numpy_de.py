"""Mukherjee and Eppstein's differential evolution in plain NumPy: the kernel's slow, obvious twin."""

import math

import numpy as np


@np.errstate(all="ignore")
def numpy_de(errors_of, constants, de, seed, at_once=False):
    """The best vector, and the best error in each generation. `errors_of` takes one vector or a stack of them.

    As in the kernel, a trial replaces its rival straight away. With `at_once`, a generation's trials are all made
    from the last generation and evaluated together, which is a slightly different algorithm that suits NumPy better.
    """
    rng, count = np.random.default_rng(seed), de.vectors_per_constant * constants
    vectors = rng.uniform(-de.start_range, de.start_range, (count, constants))
    errors, members = np.nan_to_num(errors_of(vectors), nan=np.inf), np.arange(count)
    history, stalled = [errors.min()], 0
    for generation in range(de.generations):
        if history[-1] < de.error_limit or stalled >= de.stall_limit:
            break
        scale = de.f_start + (de.f_end - de.f_start) * generation / (de.generations - 1)
        is_elite = rng.random(count) < (generation + 1) / (de.elite_ramp * de.generations)
        pools, order = np.where(is_elite, math.ceil(de.elite_share * count), count), np.argsort(errors)
        base = _distinct(lambda pools=pools, order=order: order[rng.integers(pools)], [members])
        plus = _distinct(lambda: rng.integers(count, size=count), [members, base])
        minus = _distinct(lambda: rng.integers(count, size=count), [members, base, plus])
        crossed = rng.random(vectors.shape) < de.crossover_rate
        crossed[members, rng.integers(constants, size=count)] = True
        for i in [members] if at_once else range(count):
            trial = np.where(crossed[i], vectors[base[i]] + scale * (vectors[plus[i]] - vectors[minus[i]]), vectors[i])
            error = errors_of(trial)
            if at_once:
                wins = error <= errors
                vectors[wins], errors[wins] = trial[wins], error[wins]
            elif error <= errors[i]:
                vectors[i], errors[i] = trial, error
        stalled = 0 if errors.min() < history[-1] else stalled + 1
        history.append(errors.min())
    return vectors[errors.argmin()], history


def _distinct(draw, others):
    drawn, others = draw(), np.array(others)
    while (clashes := (drawn == others).any(axis=0)).any():
        drawn = np.where(clashes, draw(), drawn)
    return drawn
