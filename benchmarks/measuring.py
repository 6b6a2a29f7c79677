"""Times whole processes, in turns."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    expected: str = ""  # must be in its output: a wrong answer has no speed


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float


def measure(command: Command) -> Measurement:
    with tempfile.TemporaryFile() as output:
        # What the usual tools print is hundreds of megabytes, and writing it down is not their work.
        sink = output if command.expected else subprocess.DEVNULL
        start = time.perf_counter()
        with subprocess.Popen(command.words, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink) as process:
            # wait4 reports this child's peak alone. Linux never puts that below the size of the parent, so this
            # script imports nothing large.
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read().decode(errors="replace")
    if command.expected not in said:
        sys.exit(f"{shlex.join(command.words)[:300]} did not say {command.expected!r}:\n{said[:2000]}")
    return Measurement(seconds, usage.ru_maxrss * 1024 / 1e6)


def in_turns(commands: list[Command], runs: int) -> list[Measurement]:
    """The median time and the highest peak of each. They alternate, so that a busy moment falls on all of them."""
    # The first round only fills the page cache and writes bytecode.
    rounds = [[measure(command) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Measurement(statistics.median(each.seconds for each in series), max(each.peak_mb for each in series))
        for series in zip(*rounds, strict=True)
    ]
