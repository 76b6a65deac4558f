"""What the timed benchmarks share."""

import argparse
import os
import platform
import time
import warnings
from pathlib import Path

import torch

from cfi_widgets.jobs import driver


def start(title: str) -> None:
    warnings.simplefilter("ignore")
    driver._QUIET_SECONDS = float("inf")
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    cpu = next(names, platform.processor())
    print(f"\n# {title}\n{cpu}, {os.cpu_count()} cores, {gpu}, torch {torch.__version__}")


def timed(function, *arguments, **options):
    """The seconds that a call takes, and its result."""
    before = time.perf_counter()
    result = function(*arguments, **options)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - before, result


def run_parts(description: str, parts: list) -> None:
    """The command line of a benchmark. Each part is a function that is told if it is `tiny`."""
    by_name = {part.__name__: part for part in parts}
    listed = "\n".join(
        f"  {name}: {part.__doc__.splitlines()[0]}" for name, part in by_name.items()
    )
    parser = argparse.ArgumentParser(
        description=description,
        epilog=f"parts:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", help="all of them by default")
    parser.add_argument("--tiny", action="store_true", help="only to see that it runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(by_name):
        parser.error(f"no part is named {', '.join(unknown)}. Choose from {', '.join(by_name)}.")
    start(description.splitlines()[0])
    for name in options.parts or by_name:
        print(f"\n## {name}", flush=True)
        by_name[name](options.tiny)
