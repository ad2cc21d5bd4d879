"""How long the first `gpstudio fit` after an installation takes to show a model, with nothing in the kernels' cache.

The seconds on the clock count on a quiet machine with two cores or more. Processor seconds are printed too.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

from gpstudio.task.examples import EXAMPLES

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First start", "Second start"):
            before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
            # One generation gives the first models. The command prints them, and ends.
            command = [sys.executable, "-m", "gpstudio", "fit", EXAMPLES[0].path, "--generations", "1"]
            subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
            seconds, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
            busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            print(f"{title}: {seconds:.1f} s, with {busy:.1f} processor seconds in all")
