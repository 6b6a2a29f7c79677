"""A miniature root file system, for the rules that depend on /etc and /lib. The real loader runs chrooted in it."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .tools import missing, need, need_path
from .world import Outcome, Word, World

LIBDIR = "lib/x86_64-linux-gnu"
LOADER = "ld-linux-x86-64.so.2"


class Root:
    """`root/` in the world, with only a C library and the bare host, `/host`. glibc is copied from `source`."""

    def __init__(self, world: World, source: Word = "/") -> None:
        self.world = world
        self.path = world / "root"
        (self / "etc").mkdir(parents=True)
        shutil.copy(world.bare_host, self / "host")
        if world.musl:
            self._install(need_path("/lib/ld-musl-x86_64.so.1"), "lib")
        else:
            for name in (LOADER, "libc.so.6"):
                merged = Path(source, "usr", LIBDIR, name)
                self._install(merged if merged.exists() else need_path(Path(source, LIBDIR, name)), LIBDIR)
            # An absolute link, as in Debian 12: it must be followed inside the root.
            world.symlink(self / "lib64" / LOADER, f"/{LIBDIR}/{LOADER}")

    def __truediv__(self, name: Word) -> Path:
        return self.path / name

    def ldconfig(self, *folders: str, flags: tuple[str, ...] = ()) -> None:
        """Writes the root's ld.so.cache for these folders."""
        self.world.write(self / "etc/ld.so.conf", "".join(f"{folder}\n" for folder in folders))
        outcome = self.world.run(*self._privileged(), need("ldconfig"), "-r", self.path, *flags)
        assert outcome.ok, outcome.stderr

    def run(self, *command: Word) -> Outcome:
        return self.world.run(*self._privileged(), need("chroot"), self.path, *command)

    def dlopen(self, library: str, call: str | None = None) -> Outcome:
        """Opens a library, named by its path inside the root."""
        return self.run("/host", "now", library, *(["call", call] if call else []))

    def _install(self, file: Path, folder: str) -> None:
        (self / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, self / folder / file.name)

    def _privileged(self) -> list[str]:
        prefix = [] if os.geteuid() == 0 else [need("unshare"), "--map-root-user"]
        if not self.world.run(*prefix, need("chroot"), "/", "true").ok:
            missing("chroot, as root or in a user namespace")
        return prefix
