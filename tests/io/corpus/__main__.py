"""Score detection: `python -m tests.io.corpus [SEED_COUNT [TEXT]]` runs the generators with TEXT in their full name."""

import sys
import tempfile
from pathlib import Path

from tests.io.corpus.case import list_errors, list_generators

seed_count, name_filter = int([*sys.argv, 100][1]), [*sys.argv, "", ""][2]
with tempfile.TemporaryDirectory() as directory:
    for list_name, noun in (("KINDS", "misses"), ("LOOK_ALIKES", "false alarms")):
        generators = {
            f"{item.__module__.rpartition('.')[2]}.{item.__name__}": item for item in list_generators(list_name)
        }
        generators, failure_count = {name: item for name, item in generators.items() if name_filter in name}, 0
        for name, generator in generators.items():
            failures = {
                seed: errors for seed in range(seed_count) if (errors := list_errors(generator, seed, Path(directory)))
            }
            failure_count += len(failures)
            if failures:
                print(f"{name}: {len(failures)} {noun}, such as {list(failures.items())[:3]}")
        print(f"{failure_count} {noun} in {seed_count * len(generators)} tables from {len(generators)} generators")
