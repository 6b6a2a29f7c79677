"""What it takes to make a shared library from an archive, or why that cannot work."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from linkdiag.evidence.definitions import Definition, Holder
from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import Survey
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.symbol import Symbol
from linkdiag.loader import binding
from linkdiag.loader.process import Environment, Process
from linkdiag.names.demangle import language

# The compiler's driver adds these by itself.
_DRIVER_ARCHIVES = ("libgcc", "libc.a", "libc_nonshared", "libstdc++.a", "libsupc++.a")
_LINKER_SYMBOLS = ("_GLOBAL_OFFSET_TABLE_", "__dso_handle", ".TOC.")


class Wrapping:
    """The linker's walk from the wanted definitions to everything that they need."""

    def __init__(self, survey: Survey, wanted: Sequence[Definition], *, whole: bool) -> None:
        self._survey = survey
        self.obstacle: Literal["hidden", "not PIC"] | None = None
        self.culprit: str | None = None
        self.archives: dict[Holder, str] = {wanted[0].file: wanted[0].path}
        self.libraries: dict[str, None] = {}
        self.unresolved: list[str] = []
        self.languages: set[str] = set()
        self.needs_symbolic = False
        self.exports: set[str] = set()
        self._objects: dict[ElfFile, str] = {}

        if hidden := next((definition for definition in wanted if not definition.symbol.visible), None):
            self.obstacle, self.culprit = "hidden", hidden.where
            return
        archive = wanted[0].file
        if whole and isinstance(archive, Archive):
            wanted = [wanted[0]._replace(member=member) for member in archive.members()]
        self._walk(wanted)
        self._check_addressing()

    def _walk(self, pending: Iterable[Definition]) -> None:
        seen: set[str] = set(_LINKER_SYMBOLS)
        while objects := self._take(pending):
            tables = [table for content in objects if (table := content.symbol_table)]
            self.exports.update(symbol.name for table in tables for symbol in table.at(table.global_positions()))
            imports = {symbol.name for table in tables for symbol in table.imports if symbol.binding != "weak"}
            self.languages.update(map(_language, imports | self.exports))
            names = self._beyond_the_runtime(sorted(imports - seen - self.exports))
            seen.update(imports)
            self._survey.expect(names)
            pending = [definition for name in names if (definition := self._provide(name))]

    def _take(self, definitions: Iterable[Definition]) -> list[ElfFile]:
        fresh = []
        for definition in definitions:
            holder, member = definition.file, definition.member
            content = holder.object_of(member) if isinstance(holder, Archive) and member else holder
            if isinstance(content, ElfFile) and content not in self._objects:
                self._objects[content] = definition.where
                fresh.append(content)
        return fresh

    def _beyond_the_runtime(self, names: list[str]) -> list[str]:
        bare = Process(self._survey.process.runtime, Environment())
        for name in ("libstdc++.so.6",) if "c++" in self.languages else ():
            bare.dlopen(name)
        for library in bare.loaded:
            held = library.file.dynamic.symbols.definitions(names)
            names = [name for name in names if not binding.choose(held.get(name, ()), None)]
        return names

    def _provide(self, name: str) -> Definition | None:
        """Note where a name comes from. An archive's member is returned, since it has needs of its own."""
        for ring in Ring:
            found = self._survey.definitions(name, ring)
            # A library's export keeps its state in one place, but not against a member of an archive that is linked
            # anyway.
            own = [each for each in found if each.file in self.archives]
            exported = [each for each in found if each.is_library_export and each.symbol.default_version]
            if exported and not own:
                self.libraries[exported[0].path] = None
                return None
            for each in own or [each for each in found if each.reach == "static"]:
                if os.path.basename(each.path).startswith(_DRIVER_ARCHIVES):
                    return None
                self.archives.setdefault(each.file, each.path)
                return each
        self.unresolved.append(name)
        return None

    def _check_addressing(self) -> None:
        for content, where in self._objects.items():
            table, addressing = content.symbol_table, content.addressing
            positions = sorted(at for at in addressing.direct if table and at < len(table))
            direct = [symbol for symbol in table.at(positions) if _can_be_replaced(symbol)] if table else []
            if addressing.absolute or any(symbol.name not in self.exports for symbol in direct):
                self.obstacle, self.culprit = "not PIC", where
                return
            self.needs_symbolic |= bool(direct)  # code built for a PIE may go in, if it binds to its own variables

    def state(self, archive: str = "") -> list[str]:
        """The variables that the new library would hold, or those of them that come from one archive."""
        return sorted(
            symbol.name
            for content, where in self._objects.items()
            if where.startswith(archive) and (table := content.symbol_table)
            for symbol in table.at(table.global_positions() + table.local_positions())
            if symbol.binding in ("global", "local") and content.is_state(symbol)
        )

    def second_copies(self) -> dict[str, list[str]]:
        """The variables that the new library would hold, by the loaded library that holds them already."""
        names = self.state()
        self._survey.expect(names)
        copies: dict[str, list[str]] = {}
        for name in names:
            for other in self._survey.definitions(name, Ring.LOADED):
                copies.setdefault(other.path, []).append(name)
        return copies


def _can_be_replaced(symbol: Symbol) -> bool:
    return symbol.binding != "local" and symbol.visibility == "default" and symbol.name not in _LINKER_SYMBOLS


def _language(name: str) -> str:
    return "c++" if name.startswith(("__cxa_", "__gxx_")) else language(name)
