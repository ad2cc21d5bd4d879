"""How many random nested formulas the default search recovers. A new seed gives formulas that nobody has looked at.

python -m tests.benchmarks.nested_laws [--seed 0] [--count 30] [--seconds 5]
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np

from gpstudio import SymbolicRegressor
from tests.benchmarks.marking import Law

_OPERATORS, _FUNCTIONS = "++--***//", ("sqrt", "sqrt", "log", "exp", "sin", "cos")
_ROWS = 400


@dataclass(frozen=True)
class PartialLaw(Law):
    """It is sampled only where it is defined."""

    def sample(self, seed, noise=0.0):
        inputs, target = Law(self.name, self.formula, self.ranges, 20 * self.rows).sample(seed)
        kept = np.flatnonzero(np.abs(target) < 1e30)[: self.rows]
        return inputs[kept], target[kept]


def _random_formula(rng, leaves, inputs, functions_left=2):
    if functions_left and rng.random() < 0.17:
        return f"{rng.choice(_FUNCTIONS)}({_random_formula(rng, leaves, inputs, functions_left - 1)})"
    if leaves == 1:
        factor = f"{rng.uniform(0.2, 6):.2f}*" if rng.random() < 0.3 else ""
        return f"({factor}x{rng.integers(inputs)}{'**2' if rng.random() < 0.15 else ''})"
    on_left = rng.integers(1, leaves)
    left, right = (_random_formula(rng, count, inputs, functions_left) for count in (on_left, leaves - on_left))
    return f"({left}{rng.choice(list(_OPERATORS))}{right})"


def random_laws(seed, count):
    """Each has 6 to 9 uses of 2 to 5 inputs, which run from 1 to 5 or from -6 to 6."""
    rng, laws = np.random.default_rng(seed), []
    while len(laws) < count:
        inputs = int(rng.integers(2, 6))
        formula = _random_formula(rng, int(rng.integers(6, 10)), inputs)
        law = PartialLaw(f"{seed}-{len(laws)}", formula, [[(1, 5), (-6, 6)][len(laws) % 2]] * inputs, _ROWS)
        with np.errstate(all="ignore"):
            target = law.sample(0)[1]
        if len(np.unique(target)) == _ROWS:
            laws.append(law)
    return laws


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--seed", 0), ("--count", 30), ("--seconds", 5)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    laws, found, seconds = random_laws(options.seed, options.count), [], []
    SymbolicRegressor(max_time=1).fit(*laws[0].sample(0))  # compiles, untimed
    for law in laws:
        started = time.perf_counter()
        formula = SymbolicRegressor(max_time=options.seconds, n_jobs=1).fit(*law.sample(0)).model_.formula
        seconds.append(time.perf_counter() - started)
        found.append(law.is_recovered_by(formula))
        print(f"{law.name:6} {'found ' if found[-1] else 'missed'} {seconds[-1]:4.1f} s  {law.formula}", flush=True)
    print(f"{sum(found)} of {len(laws)} found, in a mean of {np.mean(seconds):.2f} s")


if __name__ == "__main__":
    main()
