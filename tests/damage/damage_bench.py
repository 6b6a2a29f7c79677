"""The place where damaged files are tried, and the promise that each trial checks."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import World, write_elf

import linkdiag
from linkdiag.render.output import rendered
from linkdiag.render.style import Style

LOADER = "ld-linux-x86-64.so.2"


class Bench:
    """A sysroot with a C library of a few hundred bytes, which keeps each search for evidence short."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "root"
        self.app = self.root / "app"
        self.world = World(folder / "seeds", folder / "seeds", folder / "seeds")
        self.world.path.mkdir()
        write_elf(self.root / "lib64" / LOADER, soname=LOADER)
        write_elf(self.root / "lib/x86_64-linux-gnu/libc.so.6", soname="libc.so.6", exports=["getpid"])
        self.clear()

    def clear(self) -> None:
        for folder in (self.app, self.root / "etc"):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()

    def put(self, name: str, content: bytes) -> Path:
        path = self.app / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def user(self, *needed: str, name: str = "libuser.so") -> Path:
        """A sound library whose imports send linkdiag to its neighbours."""
        imports = ["offered", "kept", "absent", "_Z7offeredi"]
        return write_elf(self.app / name, imports=imports, needed=needed, runpath="$ORIGIN")

    def report(self, command: Callable[..., linkdiag.Report], *arguments: Any, **options: Any) -> linkdiag.Report:
        """The command must not refuse, and every format must be able to show its report."""
        if command in (linkdiag.check, linkdiag.diff):
            options.setdefault("config", "")
        report = command(*arguments, sysroot=self.root, library_path=(), preload=(), **options)
        for form in ("text", "json", "html"):
            assert rendered(report, form, Style())
        return report

    def report_or_refusal(
        self, path: Path, command: Callable[..., linkdiag.Report], *arguments: Any, **options: Any
    ) -> linkdiag.Report | None:
        try:
            return self.report(command, *arguments, **options)
        except linkdiag.Error as error:
            if path.name not in str(error):
                raise AssertionError(f"the refusal does not name {path.name}: {error}") from error
            return None
