"""What runs on a Dask worker."""

import threading
from typing import Any

import numpy as np
from distributed import Reschedule, get_worker

from gpstudio.search.cluster.packing import pack, unpack_batches

_SECONDS_BETWEEN_CHECKS = 0.05


def run_share(generation: bytes, first: int, step: int, *data: Any) -> bytes:
    """Run every `step`th batch of a generation, and return what they return."""
    worker, halt, finished = get_worker(), np.zeros(1, np.bool_), threading.Event()
    task = worker.state.tasks[worker.get_current_task()]

    # Dask lets a cancelled task run on. Looking from here also frees the worker of a client that was killed.
    def halt_if_cancelled() -> None:
        while not (finished.wait(_SECONDS_BETWEEN_CHECKS) or halt[0]):
            halt[0] = task.state == "cancelled"

    threading.Thread(target=halt_if_cancelled, name="gpstudio-halt", daemon=True).start()
    try:
        results = [batch() for batch in unpack_batches(generation, halt, data)[first::step] if not halt[0]]
    finally:
        finished.set()
    if halt[0]:
        raise Reschedule  # Dask may want the task again, and must not take results that were cut short
    return pack(results)
