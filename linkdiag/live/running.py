"""What a running process has loaded, read from /proc without touching the process."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from linkdiag.model.errors import InputError


class Running(NamedTuple):
    program: str
    mapped: tuple[str, ...]
    variables: dict[str, str]  # as it started with them, which is when the loader read them


def running_process(pid: int) -> Running:
    try:
        with open(f"/proc/{pid}/maps", "rb") as maps, open(f"/proc/{pid}/environ", "rb") as environ:
            regions = [os.fsdecode(line).split(None, 5) for line in maps.read().split(b"\n")]
            pairs = [os.fsdecode(entry).partition("=") for entry in environ.read().split(b"\0")]
        program = os.readlink(f"/proc/{pid}/exe")
    except FileNotFoundError:
        raise InputError(f"process {pid}", "there is no such process") from None
    except OSError as error:
        raise InputError(f"process {pid}", f"its libraries cannot be listed: {error.strerror}") from None
    # Only code counts: a process may map any file as data. Later loads lie at lower addresses.
    code = [region[5] for region in reversed(regions) if len(region) == 6 and "x" in region[1]]
    mapped = tuple(dict.fromkeys(path for path in code if path.startswith("/") and path != program))
    return Running(program, mapped, {name: value for name, _, value in pairs})


def repl_folders(pid: int) -> list[str]:
    """The -I and -L of the `swift repl` that runs this process: its LLDB, two levels up, has them as one argument."""
    try:
        for _ in range(2):
            with open(f"/proc/{pid}/stat", "rb") as status:
                pid = int(status.read().rpartition(b")")[2].split()[1])
        with open(f"/proc/{pid}/cmdline", "rb") as arguments:
            given = os.fsdecode(arguments.read()).partition("\0--repl=")[2].partition("\0")[0]
        home = os.readlink(f"/proc/{pid}/cwd")
    except (OSError, ValueError, IndexError):
        return []
    folders = [(flag, os.path.join(home, folder)) for flag, folder in re.findall(r"(?<!\S)(-[IL]) ?(\S+)", given)]
    return [flag + folder for flag, folder in folders if os.path.isdir(folder)]
