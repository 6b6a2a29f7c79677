"""What an ELF file tells the loader.

All of it is reached through the dynamic segment, as section headers may be gone.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from linkdiag.formats.elf.layout import Layout
from linkdiag.formats.elf.relocations import Relocations
from linkdiag.formats.elf.symbols import SymbolTable, entry_size
from linkdiag.formats.source import DamagedError
from linkdiag.formats.strings import StringTable


class Tag(IntEnum):
    NEEDED, PLTRELSZ, HASH, STRTAB, SYMTAB, RELA, RELASZ, STRSZ = 1, 2, 4, 5, 6, 7, 8, 10
    SONAME, RPATH, SYMBOLIC, REL, RELSZ, PLTREL, JMPREL, BIND_NOW, RUNPATH, FLAGS = (
        14,
        15,
        16,
        17,
        18,
        20,
        23,
        24,
        29,
        30,
    )
    GNU_HASH, VERSYM, FLAGS_1, VERDEF, VERNEED = 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFB, 0x6FFFFFFC, 0x6FFFFFFE
    RELACOUNT, RELCOUNT, MIPS_SYMTABNO, AUXILIARY, FILTER = 0x6FFFFFF9, 0x6FFFFFFA, 0x70000011, 0x7FFFFFFD, 0x7FFFFFFF


_DF_SYMBOLIC, _DF_BIND_NOW, _DF_STATIC_TLS = 0x2, 0x8, 0x10
_DF_1_NOW, _DF_1_NOOPEN, _DF_1_NODEFLIB, _DF_1_PIE = 0x1, 0x40, 0x800, 0x8000000
_VER_FLG_BASE, _VER_FLG_WEAK = 1, 2
_MOST_VERSIONS = 0x8000


class Dependency(NamedTuple):
    name: str
    filtee: bool = False  # searched for symbols before the file that names it
    optional: bool = False


class VersionRequirement(NamedTuple):
    library: str
    name: str
    weak: bool


class Dynamic:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        segment = layout.segment("PT_DYNAMIC")
        data = layout.read_mapped(segment.p_vaddr, segment.p_filesz, "dynamic section")
        words = layout.integers(data, layout.word)
        tags = words[::2].tolist()
        entries = list(zip(tags[: tags.index(0)] if 0 in tags else tags, words[1::2], strict=False))
        self._tags = dict(entries)
        if not {Tag.STRTAB, Tag.STRSZ, Tag.SYMTAB} <= self._tags.keys():
            raise DamagedError("damaged: its dynamic section names no symbol table")
        self._strings = StringTable(layout.read_mapped(self._tags[Tag.STRTAB], self._tags[Tag.STRSZ], "string table"))

        wanted = [(tag, value) for tag, value in entries if tag in (Tag.NEEDED, Tag.FILTER, Tag.AUXILIARY)]
        names = self._strings.at([value for _, value in wanted])
        self.dependencies = [
            Dependency(name, tag != Tag.NEEDED, tag == Tag.AUXILIARY)
            for (tag, _), name in zip(wanted, names, strict=True)
        ]
        self.soname = self._string(Tag.SONAME)
        self.runpath = self._string(Tag.RUNPATH)
        self.rpath = self._string(Tag.RPATH) if self.runpath is None else None

        flags, more = self._tags.get(Tag.FLAGS, 0), self._tags.get(Tag.FLAGS_1, 0)
        self.binds_now = bool(Tag.BIND_NOW in self._tags or flags & _DF_BIND_NOW or more & _DF_1_NOW)
        self.symbolic = bool(Tag.SYMBOLIC in self._tags or flags & _DF_SYMBOLIC)
        self.marked_static_tls = bool(flags & _DF_STATIC_TLS)
        self.forbids_dlopen = bool(more & _DF_1_NOOPEN)
        self.skips_default_folders = bool(more & _DF_1_NODEFLIB)
        self.marked_program = bool(more & _DF_1_PIE)
        self.has_symbol_versions = Tag.VERSYM in self._tags

    def _string(self, tag: Tag) -> str | None:
        return self._strings[self._tags[tag]] if tag in self._tags else None

    def _chain(self, record: str, address: int | None, size: int, link: str) -> Iterator[tuple[int, Any]]:
        for _ in range(_MOST_VERSIONS):
            if address is None:
                return
            entry = self._layout.parse(record, self._layout.read_mapped(address, size, "version table"))
            yield address, entry
            address = address + entry[link] if entry[link] else None
        raise DamagedError("damaged: its version table never ends")

    @cached_property
    def versions(self) -> dict[int, str]:
        """The symbol versions that the file defines, by number."""
        versions = {}
        for address, entry in self._chain("Elf_Verdef", self._tags.get(Tag.VERDEF), 20, "vd_next"):
            if not entry.vd_flags & _VER_FLG_BASE:
                _, first = next(self._chain("Elf_Verdaux", address + entry.vd_aux, 8, "vda_next"))
                versions[entry.vd_ndx & 0x7FFF] = self._strings[first.vda_name]
        return versions

    @property
    def defines_versions(self) -> bool:
        return Tag.VERDEF in self._tags

    @cached_property
    def required_versions(self) -> dict[int, VersionRequirement]:
        required, seen = {}, 0
        for address, entry in self._chain("Elf_Verneed", self._tags.get(Tag.VERNEED), 16, "vn_next"):
            library = self._strings[entry.vn_file]
            for _, version in self._chain("Elf_Vernaux", address + entry.vn_aux, 16, "vna_next"):
                name, weak = self._strings[version.vna_name], bool(version.vna_flags & _VER_FLG_WEAK)
                required[version.vna_other & 0x7FFF] = VersionRequirement(library, name, weak)
                if (seen := seen + 1) > _MOST_VERSIONS:
                    raise DamagedError("damaged: its version table never ends")
        return required

    @cached_property
    def symbols(self) -> SymbolTable:
        layout, number = self._layout, self._count_symbols()
        table = layout.read_mapped(self._tags[Tag.SYMTAB], number * entry_size(layout), "symbol table")
        names = {**self.versions, **{key: version.name for key, version in self.required_versions.items()}}
        versions = b""
        if self.has_symbol_versions:
            versions = layout.read_mapped(self._tags[Tag.VERSYM], 2 * number, "version table")
        return SymbolTable(layout, table, self._strings, layout.integers(versions, 2), names)

    def _count_symbols(self) -> int:
        """The dynamic section does not give the symbol table's length, but either hash table implies it."""
        layout = self._layout
        if layout.target.cpu == "mips" and Tag.MIPS_SYMTABNO in self._tags:
            return self._tags[Tag.MIPS_SYMTABNO]
        if Tag.HASH in self._tags:
            width = 8 if layout.word == 8 and layout.target.cpu in ("s390", "alpha") else 4
            return layout.integers(layout.read_mapped(self._tags[Tag.HASH], 2 * width, "hash table"), width)[1]
        hashed = self._count_hashed(self._tags[Tag.GNU_HASH]) if Tag.GNU_HASH in self._tags else 0
        # A file that exports nothing has an empty GNU hash table, which says nothing about its imports.
        return hashed or max(self.relocations.referenced, default=0) + 1

    def _count_hashed(self, address: int) -> int:
        layout = self._layout
        buckets, first, bloom, _ = layout.integers(layout.read_mapped(address, 16, "hash table"), 4)
        address += 16 + bloom * layout.word
        last = max(layout.integers(layout.read_mapped(address, 4 * buckets, "hash table"), 4), default=0)
        if last < max(first, 1):
            return 0
        chain = layout.mapped(address + 4 * (buckets + last - first), "hash table")
        for start in range(0, min(chain.size, 1 << 24), 1024):
            for step, entry in enumerate(layout.integers(chain.peek(start, 1024), 4)):
                if entry & 1:  # the end of the last chain
                    return last + start // 4 + step + 1
        raise DamagedError("damaged: its hash table never ends")

    def validate(self) -> None:
        _ = self.symbols.imports
        for start, size in ((Tag.RELA, Tag.RELASZ), (Tag.REL, Tag.RELSZ), (Tag.JMPREL, Tag.PLTRELSZ)):
            length = self._tags.get(size, 0) if start in self._tags else 0
            if length and length > self._layout.mapped(self._tags[start], "relocation table").size:
                raise DamagedError("damaged: its relocation table runs past the end of its segment")

    @cached_property
    def relocations(self) -> Relocations:
        tags, layout = self._tags, self._layout

        def table(start: Tag, size: Tag, words: int, skip: int = 0) -> tuple[bytes, int]:
            skip *= words * layout.word
            length = tags.get(size, 0) - skip if start in tags else 0
            return layout.read_mapped(tags[start] + skip, length, "relocation table") if length > 0 else b"", words

        # The relative relocations come first. They name no symbol, and are most of the table.
        immediate = [
            table(Tag.RELA, Tag.RELASZ, 3, tags.get(Tag.RELACOUNT, 0)),
            table(Tag.REL, Tag.RELSZ, 2, tags.get(Tag.RELCOUNT, 0)),
        ]
        calls = table(Tag.JMPREL, Tag.PLTRELSZ, 3 if tags.get(Tag.PLTREL) == Tag.RELA else 2)
        return Relocations(layout, immediate, calls)
