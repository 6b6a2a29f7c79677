"""Runs Swift source as a script, and as a compiled program."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence

from linkdiag.live.child import Ended, run


def search_flags(include_dirs: Sequence[str], link_dirs: Sequence[str], link: Sequence[str]) -> list[str]:
    return [flag + word for flag, words in (("-I", include_dirs), ("-L", link_dirs), ("-l", link)) for word in words]


def as_script(
    bin_folder: str, source: str, flags: Sequence[str], variables: Mapping[str, str], timeout: float
) -> Ended:
    with tempfile.TemporaryDirectory(prefix="linkdiag-") as folder:
        command = [os.path.join(bin_folder, "swift"), *flags, _written(folder, source)]
        return run(command, timeout=timeout, env={**os.environ, **variables})


def as_program(
    bin_folder: str, source: str, flags: Sequence[str], variables: Mapping[str, str], timeout: float
) -> Ended:
    """A failed build counts as the program's failure."""
    run_path = [
        word for flag in flags if flag.startswith("-L") for word in ("-Xlinker", "-rpath", "-Xlinker", flag[2:])
    ]
    with tempfile.TemporaryDirectory(prefix="linkdiag-") as folder:
        program = os.path.join(folder, "main")
        command = [os.path.join(bin_folder, "swiftc"), _written(folder, source), *flags, *run_path, "-o", program]
        built = run(command, timeout=timeout, env={**os.environ, "TMPDIR": folder})
        return run([program], timeout=timeout, env={**os.environ, **variables}) if built.status == 0 else built


def _written(folder: str, source: str) -> str:
    path = os.path.join(folder, "main.swift")
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(source + "\n")
    return path
