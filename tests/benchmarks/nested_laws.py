"""How many random nested formulas GP Studio and Operon recover. A new seed gives formulas that nobody has looked at.

python -m tests.benchmarks.nested_laws [--seed 0] [--count 30] [--seconds 5] [--only NAME]
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np

from tests.benchmarks.discovery import CONTENDERS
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
    parser.add_argument("--only", choices=CONTENDERS)
    options = parser.parse_args()
    laws = random_laws(options.seed, options.count)
    names = [options.only] if options.only else list(CONTENDERS)
    found, seconds = Counter(), Counter()
    for name in names:
        CONTENDERS[name](*laws[0].sample(0), 1, 0)  # compiles, untimed
    for law in laws:
        for name in names:
            started = time.perf_counter()
            formulas = CONTENDERS[name](*law.sample(0), options.seconds, 0)
            took = time.perf_counter() - started
            is_found = any(map(law.is_recovered_by, formulas))
            found[name] += is_found
            seconds[name] += took
            print(f"{name:9} {'found ' if is_found else 'missed'} {took:4.1f} s  {law.formula}", flush=True)
    for name in names:
        print(f"{name}: {found[name]} of {len(laws)} found, in a mean of {seconds[name] / len(laws):.2f} s")


if __name__ == "__main__":
    main()
