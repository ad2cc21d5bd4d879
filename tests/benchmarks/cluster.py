"""How well a default search uses many cores, and what a cluster gains.

python -m tests.benchmarks.cluster dask [--seconds 30]        on the clock: needs two idle cores for 2½ minutes
python -m tests.benchmarks.cluster cores [--generations 1500]  by processor time, so the machine may be busy

`dask` counts the generations that one local core and two one-thread workers on loopback reach.
`cores` times every epoch and every step of the driving thread, and plays that schedule back on more workers.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from gpstudio.search import run as run_module
from gpstudio.search import warm_up
from gpstudio.search.method import Pipeline
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.search.workers import Workers
from tests.search.loopback import Loopback
from tests.tables import dataset_of

RNG = np.random.default_rng(0)
A, B, C = RNG.uniform(1, 5, (3, 1000))
NOISE = RNG.normal(size=1000)
# Neither search ends by itself. The first is bred as for a law, and the second as for noise.
TABLES = {
    "precise": dataset_of(np.sin(2 * A) * B / C + 0.01 * NOISE, a=A, b=B, c=C),
    "noisy": dataset_of(np.sin(2 * A) * B / C + 0.3 * NOISE, a=A, b=B, c=C),
}


def searched(table, **limits):
    snapshot = Run(table, SearchSettings()).finish(Limits(**{"max_time": None} | limits))
    assert snapshot.failure is None, snapshot.failure
    return snapshot


def compare_with_dask(names, seconds):
    cores = os.sched_getaffinity(0)
    print("| Table | One core | Two workers | This program's processor time a task, ms |")
    with tempfile.TemporaryDirectory() as folder:
        local = {}
        for name in names:
            os.sched_setaffinity(0, {min(cores)})
            local[name] = searched(TABLES[name], max_time=seconds, jobs=1).generation
            os.sched_setaffinity(0, cores)
        with Loopback(Path(folder), workers=2) as cluster, cluster.client() as client:
            cluster.wait_for_workers(2)
            client.run(lambda: warm_up.start().done.result())
            for name, one in local.items():
                tasks, began = client.run_on_scheduler(_task_count), time.process_time()
                there = searched(TABLES[name], max_time=seconds, cluster=cluster.address).generation
                each = 1000 * (time.process_time() - began) / (client.run_on_scheduler(_task_count) - tasks)
                print(f"| {name} | {one} | {there}, {there / one:.2f}x | {each:.1f} |")


def _task_count(dask_scheduler):
    return dask_scheduler.n_tasks


class Stopwatch(Workers):
    """Runs what is due on the driving thread, and keeps the two kinds of time apart."""

    def __init__(self):
        self.halt = np.zeros(1, np.bool_)
        self.steps = []  # the driver's seconds since the last, the jobs that it lists, and how many of them are due
        self.seconds, self._numbers, self._count = {}, {}, 0
        self._mark = time.thread_time()

    def lap(self):
        began, self._mark = self._mark, time.thread_time()
        return self._mark - began

    def start(self, batches, errands=()):
        extra = Pipeline.of(errands, self.halt).jobs
        jobs = [*extra, *batches.jobs]
        self._numbers = {job: self._numbers.get(job) or self._count + place + 1 for place, job in enumerate(jobs)}
        self._count += len(jobs)
        self._due = [*batches.jobs[: len(batches)], *extra]
        self.steps.append((self.lap(), list(self._numbers.values()), 0))

    def results(self, timeout):
        self.steps.append((self.lap(), self.steps[-1][1], len(self._due)))
        results = []
        for job in self._due:
            results.append(job(self.halt))
            self.seconds[self._numbers[job]] = self.lap()
        return results

    def close(self):
        pass

    def played_back(self, workers, driver_per_job=0.0, worker_per_job=0.0):
        """The time after each step, and the driver's seconds during which no worker was busy."""
        now, free, ends, waiting, times, alone = 0.0, np.zeros(workers), {}, [], [], 0.0

        def begin_next():
            job, worker = waiting.pop(0), free.argmin()
            # One that was never needed runs until it is called off.
            free[worker] += self.seconds.get(job, usual) + worker_per_job
            ends[job] = free[worker], worker

        usual = float(np.mean(list(self.seconds.values())))
        for seconds, jobs, due in self.steps:
            before, now = now, now + seconds + driver_per_job * due
            while waiting and free.min() < now:
                begin_next()
            alone += now - min(max(before, free.max()), now)
            for job in ends.keys() - set(jobs):
                end, worker = ends.pop(job)
                free[worker] = min(end, now) if free[worker] == end else free[worker]
            free, waiting = np.maximum(free, now), [job for job in jobs if job not in ends]
            while any(job not in ends for job in jobs[:due]):
                begin_next()
            now = max([now, *(ends[job][0] for job in jobs[:due])])
            times.append(now)
        return np.array(times), alone


def play_back(names, generations, task_milliseconds):
    for name in names:
        watch = Stopwatch()
        with patch.object(run_module, "_open_workers", return_value=watch):
            searched(TABLES[name], generations=generations)
        verdict, driving = watch.lap(), sum(step[0] for step in watch.steps)
        on_one = np.cumsum([step[0] + sum(map(watch.seconds.get, step[1][: step[2]])) for step in watch.steps])
        total, half = on_one[-1] + verdict, np.searchsorted(on_one, on_one[-1] / 2)
        alone = watch.played_back(2)[1]
        print(f"{name}: {generations} generations in {len(watch.seconds)} jobs, {total:.1f} s of processor time")
        print(f"  the driving thread: {driving:.2f} s while searching, and {verdict:.2f} s for the last verdict")
        print(f"  its share: {(driving + verdict) / total:.1%}; with no worker busy: {(alone + verdict) / total:.1%}")
        late = sum(step[0] for step in watch.steps[half:]) / (on_one[-1] - on_one[half])
        print(f"  its share of the second half: {late:.2%}")
        task = task_milliseconds / 1000
        for label, workers, cost in [("cores", 2, 0), ("cores", 4, 0), ("cores", 16, 0), ("workers", 100, task)]:
            times = watch.played_back(workers, cost, cost)[0]
            at_the_end = (on_one[-1] - on_one[half]) / (times[-1] - times[half])
            print(
                f"  {workers} {label}: {total / (times[-1] + verdict):.1f}x, and {at_the_end:.1f}x in the second half"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["dask", "cores"])
    parser.add_argument("--table", choices=TABLES)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--generations", type=int, default=1500)
    parser.add_argument("--task", type=float, default=6, help="milliseconds that a task costs each end of a cluster")
    arguments = parser.parse_args()
    names = [arguments.table] if arguments.table else list(TABLES)
    warm_up.start().done.result()
    searched(TABLES["noisy"], generations=1)  # imports what a verdict needs
    if arguments.what == "dask":
        compare_with_dask(names, arguments.seconds)
    else:
        play_back(names, arguments.generations, arguments.task)


if __name__ == "__main__":
    main()
