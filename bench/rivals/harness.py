"""What the comparisons share: our command, a clock, files and a Markdown table."""

import argparse
import contextlib
import functools
import os
import pathlib
import resource
import subprocess
import tempfile
import time
import types

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]
_scratch = tempfile.TemporaryDirectory(prefix="rivals")
SCRATCH = pathlib.Path(_scratch.name)


def quick(description):
    """Reads the command line, and says whether only a check that the program works is wanted."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a short run, whose figures mean little")
    return parser.parse_args().quick


def use_one_core():
    """Confines this process and its children. Call it before a library starts its threads."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def run(*args, cwd=CHECKOUT):
    return subprocess.run([str(arg) for arg in args], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def build():
    """Compiles our command, and returns a function that runs it."""
    run("go", "build", "-o", SCRATCH, "./cmd/langevin")
    return functools.partial(run, SCRATCH / "langevin")


@contextlib.contextmanager
def clock():
    """Times a block. Afterwards .wall has its seconds, and .cpu those of this process and its children."""

    def now():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), time.process_time(), children.ru_utime + children.ru_stime

    spent, before = types.SimpleNamespace(), now()
    yield spent
    spent.wall, own, spent.children = (end - start for start, end in zip(before, now()))
    spent.cpu = own + spent.children


def fastest(work, repeats):
    """Returns the clock of the quickest of some runs."""
    runs = []
    for _ in range(repeats):
        with clock() as spent:
            work()
        runs.append(spent)
    return min(runs, key=lambda spent: spent.wall)


def save(columns):
    """Writes columns as CSV, to every digit, and returns the path."""
    import pandas  # not before use_one_core

    pandas.DataFrame(columns).to_csv(SCRATCH / "data.csv", index=False)
    return SCRATCH / "data.csv"


def heading(caption, *names):
    print(caption, end="\n\n")
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print("|", " | ".join(map(_spell, cells)), "|", flush=True)


def lead(ratio):
    """Spells how many times better we are, so that a loss stands out."""
    return _spell(ratio) if ratio >= 1 else f"**{ratio:.2g}, a loss**"


def _spell(cell):
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
