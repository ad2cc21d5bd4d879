"""What a cluster costs for each batch and generation, against one thread of this machine.

python -m tests.benchmarks.cluster

One worker does all the batches, so the difference is pure overhead. Then the same is timed with two workers.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from gpstudio.fitting.formulations import formulate
from gpstudio.search import warm_up
from gpstudio.search.cluster.client import Cluster
from gpstudio.search.cluster.packing import pack, pack_batches
from gpstudio.search.methods import create_method
from gpstudio.search.settings import SearchSettings
from gpstudio.search.workers import Threads
from tests.search.loopback import Loopback, wait_until
from tests.tables import dataset_of

CASES = {
    "auto": ({}, 30),
    "auto, population 6,400": ({"gp": {"population": 6400}}, 10),
    "auto, population 64,000": ({"gp": {"population": 64_000}}, 3),
    "koza": ({"method": "koza"}, 20),
    "gp-de": ({"method": "gp-de"}, 3),
}


def new_method(settings):
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(1, 5, (3, 1000))
    question = formulate(dataset_of(np.sin(2 * a) * b / c + 0.3 * rng.normal(size=1000), a=a, b=b, c=c))
    return create_method(question, question.problem(), SearchSettings.checked(**settings))


def milliseconds(workers, settings, generations):
    """For a generation: in all, and what this process's own processor time comes to."""
    method = new_method(settings)
    wait_until(lambda: workers.are_ready(0.1))
    began = np.array([time.perf_counter(), time.process_time()])
    for generation in range(generations):
        workers.start(method.batches(generation, workers.halt))
        while (results := workers.results(1)) is None:
            pass
        method.absorb(generation, results)
    spent = [time.perf_counter(), time.process_time()] - began
    workers.close()
    return 1000 * spent / generations, method, results


def empty_generation(address, batches):
    """Milliseconds for batches that do nothing."""
    workers, times = Cluster(address, True), []
    wait_until(lambda: workers.are_ready(0.1))
    for _ in range(30):
        began = time.perf_counter()
        workers.start([int] * batches)
        assert workers.results(60) == [0] * batches
        times.append(time.perf_counter() - began)
    workers.close()
    return 1000 * np.median(times)


def main():
    warm_up.start(with_plain_trees=True).done.result()
    rows = {}
    with tempfile.TemporaryDirectory() as folder, Loopback(Path(folder), workers=1) as cluster:
        for name, case in CASES.items():
            (here, _), method, results = milliseconds(Threads(1), *case)
            (there, own), *_ = milliseconds(Cluster(cluster.address, True), *case)
            halt, count = np.zeros(1, np.bool_), len(results)
            sent, _ = pack_batches(method.batches(case[1], halt), halt)
            rows[name] = (
                f"{count} | {here:.0f} | {there:.0f} | {(there - here) / count:.2f} | {own:.0f} | "
                f"{len(sent) / 1000:.0f} | {len(pack(results)) / count / 1000:.1f}"
            )
        cluster.add_worker()
        cluster.wait_for_workers(2)
        milliseconds(Cluster(cluster.address, True), {}, 100)  # by when the second worker has its kernels
        print("| Search | Batches | One thread, ms | One worker, ms | Extra a batch, ms | Of the program's own, ms | "
              "Sent, kB | Back a batch, kB | Two workers, ms |")  # fmt: skip
        for name, case in CASES.items():
            print(f"| {name} | {rows[name]} | {milliseconds(Cluster(cluster.address, True), *case)[0][0]:.0f} |")
        cluster.add_worker(threads=98)
        cluster.wait_for_workers(3)
        milliseconds(Cluster(cluster.address, True), {}, 100)
        for tasks in (1, 16, 100):
            print(f"A generation of {tasks} empty tasks: {empty_generation(cluster.address, tasks):.1f} ms")


if __name__ == "__main__":
    main()
