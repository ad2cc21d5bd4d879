"""Recovering systems of differential equations from their trajectories alone, with the default settings.

A system counts only if every recommended model has exactly the terms of its law.
"""

import argparse
import itertools

from gpstudio.search.settings import Limits
from tests.trajectories import SYSTEMS, coefficient_error, project_asking


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--rows", nargs="+", type=int, default=[300, 2000])
    parser.add_argument("--noise", nargs="+", type=float, default=[0, 0.01, 0.05], help="of each column's deviation")
    parser.add_argument("--seed", type=int, default=0, help="of the noise and the search")
    parser.add_argument("--time", type=float)
    parser.add_argument("--generations", type=int)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    limits = Limits.asked_for(options.time, options.generations, None, options.jobs, None)

    cases = list(itertools.product(options.systems, options.rows, options.noise))
    recovered = 0
    for name, rows, noise in cases:
        system = SYSTEMS[name]
        project = project_asking(system.line, system.columns(rows, noise, options.seed))
        project.settings = project.settings.changed(seed=options.seed)
        run = project.new_run()
        run.finish(limits)
        models = run.chosen()
        errors = [coefficient_error(one.formula, law) for one, law in zip(models, system.rates.values(), strict=True)]
        recovered += None not in errors
        verdict = "MISSED" if None in errors else f"coefficients within {max(errors):.1e}"
        last = run.last_word
        print(f"{name:15} {rows:5} rows, noise {noise:<6g} {last.elapsed:5.1f} s {last.ending.name:12}{verdict}")
        for state, model, error in zip(system.rates, models, errors, strict=True):
            if error is None:
                print(f"    D({state}, t) = {model.short_formula}", flush=True)
    print(f"Recovered {recovered} of {len(cases)}.")


if __name__ == "__main__":
    main()
