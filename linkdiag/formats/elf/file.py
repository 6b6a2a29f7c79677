"""One ELF file: a library, a program, an object or a debug file."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Literal, NamedTuple

from linkdiag.formats.elf import debug
from linkdiag.formats.elf.dynamic import Dynamic
from linkdiag.formats.elf.layout import PT_DYNAMIC, PT_GNU_STACK, PT_INTERP, PT_TLS, SHF_WRITE, SHT_SYMTAB, Layout
from linkdiag.formats.elf.relocations import Addressing, addressing
from linkdiag.formats.elf.symbols import SymbolTable
from linkdiag.formats.source import DamagedError, Source, text_of
from linkdiag.formats.strings import StringTable
from linkdiag.formats.symbol import Symbol

ElfKind = Literal["library", "program", "object", "debug file", "core dump"]
Libc = Literal["glibc", "musl", "bionic"]

_SMALLEST_PAGE = 4096
_PF_X = 1
_WORTH_PUTTING_OFF = 1 << 18  # a larger symbol table is not read until a search has found something in it
_LARGEST_LTO_SYMTAB = 16  # it holds little more than __gnu_lto_slim
_LTO_ENTRY = re.compile(rb"([^\0]+)\0[^\0]*\0(.).{13}", re.DOTALL)  # name, group, kind; visibility, size and slot
_LTO_UNDEFINED = (b"\2", b"\3")
_SHN_COMMON = 0xFFF2
_STATE_SECTIONS = (".data", ".bss", ".tdata", ".tbss", ".sdata", ".sbss", ".lbss", ".ldata")
# CPUs on which a file that says nothing about its stack is taken to need an executable one.
_STACK_EXECUTABLE_BY_DEFAULT = ("x86_64", "386", "arm", "ppc", "s390", "mips")


class ThreadStorage(NamedTuple):
    size: int
    alignment: int


class ElfFile:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._layout = Layout(source)
        self.target = self._layout.target

    @cached_property
    def kind(self) -> ElfKind:
        layout = self._layout
        if layout.header.e_type in ("ET_REL", "ET_CORE"):
            return "object" if layout.header.e_type == "ET_REL" else "core dump"
        if layout.header.e_type not in ("ET_DYN", "ET_EXEC"):
            raise DamagedError("damaged: its ELF header names no known kind of file")
        if self._is_debug_file():
            return "debug file"
        if layout.header.e_type == "ET_EXEC" or (self.is_dynamic and self.dynamic.marked_program):
            return "program"
        # Older linkers do not mark a PIE. A library that can also be run has a SONAME, or a library's name.
        runnable = self.is_dynamic and self.interpreter and not self.dynamic.soname
        return "program" if runnable and ".so" not in self.source.path.rpartition("/")[2] else "library"

    def _is_debug_file(self) -> bool:
        """A separate debug file keeps the headers of the original, and none of its code."""
        layout = self._layout
        segment = layout.segment(PT_DYNAMIC)
        if segment is not None and not segment.p_filesz:
            return True
        try:
            if segment is not None and self._is_whole() and self.dynamic is not None:
                return False
        except DamagedError:
            pass  # eu-strip leaves the program headers as they were
        try:
            return layout.named_content(".text") == b"" and self.symbol_table is not None
        except DamagedError:
            return False

    def _is_whole(self) -> bool:
        return all(load.p_offset + load.p_filesz <= self.source.size for load in self._layout.loads)

    @cached_property
    def is_dynamic(self) -> bool:
        return self._layout.segment(PT_DYNAMIC) is not None

    @cached_property
    def dynamic(self) -> Dynamic:
        self._require_whole()
        segment = self._layout.segment(PT_DYNAMIC)
        if segment is None:
            raise DamagedError("not a shared library: it has no dynamic section")
        return Dynamic(self._layout, segment)

    def _require_whole(self) -> None:
        ends = [load.p_offset + load.p_filesz for load in self._layout.loads if load.p_filesz]
        self.source.require(0, max(ends, default=0), "loadable content")

    def validate(self) -> None:
        """Raise DamagedError unless everything that a loader reads is sound."""
        _ = self._sound

    @cached_property
    def _sound(self) -> bool:
        header = self._layout.header
        if header.e_version != "EV_CURRENT" or header.e_ident.EI_VERSION != "EV_CURRENT":
            raise DamagedError("damaged: its ELF header has an unknown version")
        if not self._layout.loads:
            raise DamagedError("damaged: it has no loadable segments")
        if any((load.p_vaddr - load.p_offset) % _SMALLEST_PAGE for load in self._layout.loads):
            raise DamagedError("misaligned: a segment's address and file offset disagree within a page")
        self._require_whole()
        if self.is_dynamic or self.kind == "library":
            self.dynamic.validate()
        return True

    @property
    def section_damage(self) -> str | None:
        """What is wrong with the part that debuggers and linkers read, and the loader does not."""
        try:
            if (section := next(self._layout.sections(SHT_SYMTAB), None)) is not None:
                self.source.require(section.sh_offset, section.sh_size, "symbol table")
        except DamagedError as error:
            return str(error)
        return None

    @property
    def has_sections(self) -> bool:
        return self.section_damage is None and self._layout.has_sections

    @cached_property
    def symbol_table(self) -> SymbolTable | None:
        """`.symtab`, which holds the local symbols too, or None if the file is stripped."""
        layout = self._layout
        for section in layout.sections(SHT_SYMTAB):
            table = SymbolTable(layout, layout.part(section), StringTable(layout.part(layout.section(section.sh_link))))
            if section.sh_size < _WORTH_PUTTING_OFF:
                table.validate()
            return table
        return None

    @cached_property
    def lto_names(self) -> list[str]:
        """What an object of `gcc -flto` defines. It holds compiler IR, and its own table in place of `.symtab`."""
        if self.symbol_table is None or len(self.symbol_table) > _LARGEST_LTO_SYMTAB:
            return []
        table = next(self._layout.contents_named_like(".gnu.lto_.symtab"), b"")
        names, at = [], 0
        while entry := _LTO_ENTRY.match(table, at):
            names += [text_of(entry[1])] if entry[2] not in _LTO_UNDEFINED else []
            at = entry.end()
        return names

    def forget_tables(self) -> None:
        """Free the memory of tables that are unlikely to be wanted again."""
        for name in ("symbol_table", "dynamic"):
            self.__dict__.pop(name, None)

    def forget_symbol_table(self) -> None:
        self.__dict__.pop("symbol_table", None)

    @cached_property
    def copied_variables(self) -> list[Symbol]:
        """A program's copy of a library's variable is defined in it, and still needs the original."""
        if self.kind != "program":
            return []
        table = self.dynamic.symbols
        return table.at(sorted(at for at in self.dynamic.relocations.copied if at < len(table)))

    @cached_property
    def interpreter(self) -> str | None:
        segment = self._layout.segment(PT_INTERP)
        if segment is None:
            return None
        return text_of(self.source.peek(segment.p_offset, min(segment.p_filesz, 4096)).partition(b"\0")[0])

    @cached_property
    def operating_system(self) -> str | None:
        """The system that the file is marked for, or None if Linux accepts the mark."""
        mark = str(self._layout.header.e_ident.EI_OSABI).removeprefix("ELFOSABI_")
        accepted = ("SYSV", "LINUX", *(("ARM_AEABI",) if self.target.cpu == "arm" else ()))
        return None if mark in accepted else mark.title().replace("bsd", "BSD")

    @cached_property
    def libc(self) -> Libc | None:
        """The C library that the file was linked against, where it shows."""
        if not self.is_dynamic:
            return None
        needed = [dependency.name for dependency in self.dynamic.dependencies]
        if not needed and self.dynamic.symbols.definitions(["_dlstart", "__dls3"]):
            return "musl"  # musl itself
        if any(name.startswith(("libc.so.6", "ld-linux")) for name in needed):
            return "glibc"
        if any(name.startswith(("libc.musl-", "ld-musl-")) for name in needed):
            return "musl"
        if "libc.so" in needed:
            android = any(version.name == "LIBC" for version in self.dynamic.required_versions.values())
            return "bionic" if android else "musl"
        return None

    @property
    def executable_stack(self) -> Literal["requested", "implied"] | None:
        segment = self._layout.segment(PT_GNU_STACK)
        if segment is None:
            return "implied" if self.target.cpu in _STACK_EXECUTABLE_BY_DEFAULT else None
        return "requested" if segment.p_flags & _PF_X else None

    @property
    def thread_storage(self) -> ThreadStorage | None:
        segment = self._layout.segment(PT_TLS)
        return ThreadStorage(segment.p_memsz, max(segment.p_align, 1)) if segment and segment.p_memsz else None

    @cached_property
    def addressing(self) -> Addressing:
        return addressing(self._layout)

    def is_state(self, symbol: Symbol) -> bool:
        """Whether a symbol of `.symtab` is a variable that running code can change."""
        if symbol.kind not in ("data", "tls") or self.symbol_table is None:
            return False
        section = self.symbol_table.section_of(symbol.position)
        return section == _SHN_COMMON or section in self.writable_sections

    @cached_property
    def writable_sections(self) -> frozenset[int]:
        layout = self._layout
        flagged = layout.sections_flagged(SHF_WRITE)
        return frozenset(
            at
            for at in flagged
            if layout.section_name(at).startswith(_STATE_SECTIONS) and ".rel.ro" not in layout.section_name(at)
        )

    @property
    def build_id(self) -> str | None:
        return debug.build_id(self._layout)

    @property
    def debug_link(self) -> debug.DebugLink | None:
        return debug.debug_link(self._layout)

    @property
    def mini_debug_file(self) -> ElfFile | None:
        source = debug.mini_debug_file(self._layout)
        return ElfFile(source) if source else None
