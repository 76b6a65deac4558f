"""What the timed benchmarks share."""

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
