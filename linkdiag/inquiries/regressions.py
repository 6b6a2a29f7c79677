"""What one side of a comparison could do, and the other cannot."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from linkdiag.causes.debugger_blind import stripped_away
from linkdiag.causes.engine import diagnose
from linkdiag.causes.library_not_found import module_not_found
from linkdiag.causes.never_emitted import optimised_away
from linkdiag.causes.scene import Scene
from linkdiag.causes.version_missing import newly_required
from linkdiag.evidence.changes import Losses, counterpart, losses, newest_requirements
from linkdiag.evidence.rings import Hints, Ring
from linkdiag.evidence.survey import library_stem
from linkdiag.formats.elf.file import ElfFile
from linkdiag.inquiries.sides import Side
from linkdiag.loader.process import Process
from linkdiag.loader.python_host import is_extension_name
from linkdiag.model.findings import Evidence, Finding, noted
from linkdiag.model.needs import LibraryNeed, Need, SymbolNeed
from linkdiag.model.progress import each_of
from linkdiag.names.versions import version_key

_BUNDLED = re.compile(r"\.libs/[^/]*-[0-9a-f]{8}[.-][^/]*$")


def _is_bundled(path: str) -> bool:
    """auditwheel gives such a library a new hash in each release, and only the wheel itself uses it."""
    return _BUNDLED.search(path) is not None


def new_failures(before: Side, after: Side) -> Iterator[Finding]:
    def identities(finding: Finding) -> set[tuple[str, str, str]]:
        file = library_stem(os.path.basename(finding.file or "")) if before.tree or after.tree else ""
        wanted = [symbol.name for symbol in finding.symbols] or [
            finding.message.replace(os.path.basename(finding.file or "-"), "")
        ]
        return {(finding.code, file, each) for each in wanted}

    known = {
        identity for finding in before.findings() if finding.severity == "error" for identity in identities(finding)
    }
    return (finding for finding in after.findings() if finding.severity == "error" and not identities(finding) <= known)


def newer_system(before: Side, after: Side) -> Iterator[Finding]:
    was, now = newest_requirements(before.binaries), newest_requirements(after.binaries)
    for family, requirement in now.items():
        if family in was and version_key(was[family].version) < version_key(requirement.version):
            yield newly_required(requirement, was[family].version)


class Comparison:
    def __init__(self, before: Side, after: Side, hints: Hints) -> None:
        self._before, self._after, self._files = before, after, after.machine.files
        # Only NEW can explain what NEW lacks. OLD may well lie beside it, and the system may have a release of it.
        old = frozenset(
            file
            for file in (*before.binaries.values(), *before.archives.values())
            if file not in after.binaries.values()
        )
        search = (after.root,) if after.tree else ()
        self._hints = hints._replace(search=(*search, *hints.search), excluded=old, outermost=Ring.REQUESTED)

    def _successor(self, path: str) -> str | None:
        before, after = self._before, self._after
        if not before.tree and not after.tree:
            return after.path if after.libraries else None
        return counterpart(path, before.root, after.root, after.libraries)

    def _explained(self, process: Process, needs: Sequence[Need], old: str, new: str | None) -> Iterator[Finding]:
        hints = self._hints._replace(paths=(new or self._after.path,) if new or not self._after.tree else ())
        for finding in diagnose(Scene(process, needs, hints)) if needs else ():
            yield replace(noted(finding, Evidence("it was in", old, old)), file=finding.file or new)

    def lost_symbols(self) -> Iterator[Finding]:
        inlined: dict[str, list[str]] = {}
        stripped: dict[str, list[str]] = {}
        for path in each_of("comparing", [path for path in self._before.libraries if not _is_bundled(path)]):
            old, new, process = self._before.libraries[path], self._successor(path), self._after.machine.start()
            if new is None and not self._became_an_archive(path):
                continue  # the whole library is gone, which is one finding
            group = process.dlopen(new).group if new else []
            lost = losses(self._files, old, self._after.libraries.get(new or ""), (library.file for library in group))
            if self._before.tree and is_extension_name(path):  # Python uses it by its init function alone
                lost = Losses([each for each in lost.exports if each.name.startswith("PyInit_")], [], [])
            needs = [SymbolNeed(symbol.name, None, symbol.version if new else None) for symbol in lost.exports]
            yield from self._explained(process, needs, path, new)
            if new:
                inlined[new], stripped[new] = lost.inlined, lost.stripped
        yield from self._lost_from_archives()
        yield from optimised_away(inlined)
        yield from stripped_away(stripped)

    def _became_an_archive(self, path: str) -> bool:
        after = self._after
        return bool(
            after.archives and (not after.tree or counterpart(path, self._before.root, after.root, after.archives))
        )

    def _lost_from_archives(self) -> Iterator[Finding]:
        after = self._after
        offered = {name for archive in after.archives.values() for name in archive.names}
        for path, archive in self._before.archives.items():
            names = set(archive.names) - offered
            for library in after.libraries.values():
                names -= library.dynamic.symbols.definitions(names).keys()
            lost = [
                symbol.name for _, symbol in archive.definitions(names) if symbol.visible and symbol.binding == "global"
            ]
            needs = [SymbolNeed(name, None, mode="compiled") for name in lost]
            yield from self._explained(
                after.machine.start(), needs, path, counterpart(path, self._before.root, after.root, after.archives)
            )

    def lost_names(self) -> Iterator[Finding]:
        """A library that is gone, a SONAME that changed, or the link by which a linker and a REPL find it."""
        for path, old in self._before.libraries.items():
            new = self._successor(path)
            if _is_bundled(path) or (new is None and self._became_an_archive(path)):
                continue
            gone = [
                name
                for name in self._names_of(path, old)
                if name not in self._names_of(new, self._after.libraries.get(new or ""))
            ]
            for name in gone[:1]:
                yield from self._explained(
                    self._after.machine.start(), [LibraryNeed(name, None, was_there=True)], path, new
                )

    def _names_of(self, path: str | None, file: ElfFile | None) -> list[str]:
        if path is None or file is None:
            return []
        folder, own = os.path.split(path)
        links = [
            name
            for name in self._files.entries(folder)
            if name.endswith(".so") and self._files.find(f"{folder}/{name}") is file
        ]
        plain = links if self._before.tree and own.startswith("lib") else []
        return list(filter(None, (file.dynamic.soname, *plain))) or (
            [own.partition(".")[0]] if self._before.tree else []
        )

    def lost_modules(self) -> Iterator[Finding]:
        names = [
            {os.path.basename(path).partition(".")[0] for path in side.modules} for side in (self._before, self._after)
        ]
        return (module_not_found(name, [self._after.root]) for name in sorted(names[0] - names[1]))
