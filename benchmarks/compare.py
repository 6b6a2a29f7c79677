"""Times linkdiag beside another tool on real libraries, each as a whole process. Run it through scripts/benchmark."""

import argparse
import os
import platform
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Comparison:
    path: str  # relative to the corpus, and the last argument of both commands
    linkdiag: tuple[str, ...]
    rival: tuple[str, ...]


COMPARISONS = [
    Comparison("torch/lib/libtorch_python.so", linkdiag=("check",), rival=("ldd", "-r")),
]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_kib: int


def measure(command: list[str]) -> Measurement:
    """Runs a command once. The corpus is healthy, so a failure ends the benchmark: a wrong answer has no speed."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
            # wait4 reports this child's peak alone. Linux never puts that below the size of the parent, so this
            # script imports nothing large.
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            said = output.read().decode(errors="replace")
            sys.exit(f"{shlex.join(command)} exited with {process.returncode}:\n{said}")
    return Measurement(seconds, usage.ru_maxrss)


def measure_in_turns(commands: list[list[str]], runs: int) -> list[tuple[Measurement, ...]]:
    """Alternates the commands, so that a busy moment falls on all of them."""
    rounds = [[measure(command) for command in commands] for _ in range(runs + 1)]
    # The first round only fills the page cache and writes bytecode.
    return list(zip(*rounds[1:], strict=True))


def median_seconds(measurements: tuple[Measurement, ...]) -> float:
    return statistics.median(each.seconds for each in measurements)


def format_row(label: str, measurements: tuple[Measurement, ...]) -> str:
    milliseconds = [each.seconds * 1000 for each in measurements]
    return (
        f"  {label:<20} median {statistics.median(milliseconds):6.0f} ms"
        f"   range {min(milliseconds):5.0f} to {max(milliseconds):5.0f} ms"
        f"   peak memory {max(each.peak_kib for each in measurements) / 1024:5.0f} MiB"
    )


def compare(comparison: Comparison, corpus: Path, runs: int) -> None:
    path = corpus / comparison.path
    if not path.exists():
        sys.exit(f"{path}: not in the corpus")
    ours, theirs = measure_in_turns(
        [[sys.executable, "-m", "linkdiag", *comparison.linkdiag, str(path)], [*comparison.rival, str(path)]], runs
    )
    print(f"\n{comparison.path}")
    print(format_row(shlex.join(["linkdiag", *comparison.linkdiag]), ours))
    print(format_row(shlex.join(comparison.rival), theirs))
    print(f"  ratio of medians     {median_seconds(ours) / median_seconds(theirs):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--corpus", type=Path, required=True, metavar="SITE_PACKAGES", help="where benchmarks/corpus.txt is installed"
    )
    parser.add_argument("--runs", type=int, default=11, help="timed runs of each command (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, {arguments.runs} runs")
    for comparison in COMPARISONS:
        compare(comparison, arguments.corpus, arguments.runs)


if __name__ == "__main__":
    main()
