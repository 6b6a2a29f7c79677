"""Writes small shared libraries without a compiler: for other CPUs and byte orders, and in layouts no linker picks.

They hold no code, but real loaders accept them and bind their imports. `Cpu.trace` asks one.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .tools import need, need_path
from .world import Outcome, Word, World


@dataclass(frozen=True)
class Cpu:
    name: str
    machine: int
    bits: int
    order: str  # As `struct` spells it.
    glob_dat: int  # The relocation that stores a symbol's address.
    libc: str  # The folder in which Debian puts this CPU's C library.
    loader: str
    qemu: str | None = None

    @property
    def sysroot(self) -> Path:
        return need_path(Path(self.libc, self.loader)).parent.parent

    def trace(self, world: World, library: Word) -> Outcome:
        """Has this CPU's real loader load and bind a library, as `ldd -r` does, but failing if anything is unmet."""
        loader = [need_path(Path(self.libc, self.loader)), "--library-path", self.libc, world / library]
        settings = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}
        if self.qemu:
            # Through -E, or the loader would trace qemu itself.
            options = [word for name, value in settings.items() for word in ("-E", f"{name}={value}")]
            outcome = world.run(need(self.qemu), *options, *loader)
        else:
            outcome = world.run(*loader, env=settings)
        printed = outcome.stdout + outcome.stderr
        unmet = "not found" in printed or "undefined symbol" in printed
        return Outcome(outcome.status or int(unmet), outcome.stdout, printed)


X86_64 = Cpu("x86-64", 62, 64, "<", 6, "/lib/x86_64-linux-gnu", "ld-linux-x86-64.so.2")
I386 = Cpu("i386", 3, 32, "<", 6, "/usr/lib32", "ld-linux.so.2", "qemu-i386")
AARCH64 = Cpu("aarch64", 183, 64, "<", 1025, "/usr/aarch64-linux-gnu/lib", "ld-linux-aarch64.so.1", "qemu-aarch64")
S390X = Cpu("s390x", 22, 64, ">", 10, "/usr/s390x-linux-gnu/lib", "ld64.so.1", "qemu-s390x")
POWERPC = Cpu("powerpc", 20, 32, ">", 20, "/usr/powerpc-linux-gnu/lib", "ld.so.1", "qemu-ppc")
CPUS = [X86_64, I386, AARCH64, S390X, POWERPC]

DT_NEEDED, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT, DT_SONAME, DT_RUNPATH = 1, 4, 5, 6, 10, 11, 14, 29
DT_RELA, DT_REL = 7, 17  # Each is followed by the tags for its table's size and its entry's size.
DT_GNU_HASH, DT_VERSYM, DT_VERNEED, DT_VERNEEDNUM = 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFE, 0x6FFFFFFF
SHT_PROGBITS, SHT_STRTAB, SHT_RELA, SHT_HASH, SHT_DYNAMIC, SHT_REL, SHT_DYNSYM = 1, 3, 4, 5, 6, 9, 11
SHT_GNU_HASH, SHT_VERNEED, SHT_VERSYM = 0x6FFFFFF6, 0x6FFFFFFE, 0x6FFFFFFF
PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_GNU_STACK = 1, 2, 3, 0x6474E551
GLOBAL_OBJECT = 0x11
STRINGS, DATA, SYMBOLS = 1, 2, 3  # Section numbers, in the order that write_elf adds them.


def write_elf(
    path: Word,
    cpu: Cpu = X86_64,
    *,
    exports: Sequence[str] = (),
    imports: Sequence[str] = (),
    needed: Sequence[str] = (),
    libc_versions: Mapping[str, str] | None = None,
    soname: str | None = None,
    runpath: str | None = None,
    interpreter: str | None = None,
    gnu_hash: bool = True,
    sections: bool = True,
    base: int = 0,
    skew: int = 0,
) -> Path:
    """Writes a shared library, or with `interpreter` a program, and returns its absolute path.

    `libc_versions` gives imports the version that they ask of libc.so.6. `base` is the address of the file's first
    byte. `skew` moves the segment's file offset away from its address, which no loader can map.
    """
    image = _Image(cpu, base)
    versions = dict(libc_versions or {})
    names = [*imports, *exports]
    texts = [*names, *needed, *versions.values(), "libc.so.6", soname or "", runpath or ""]
    strings = b"\0" + b"".join(text.encode() + b"\0" for text in texts)

    def string(text: str) -> int:
        return strings.index(b"\0" + text.encode() + b"\0") + 1

    tags = [(DT_NEEDED, string(name)) for name in needed]
    tags += [(tag, string(text)) for tag, text in [(DT_SONAME, soname), (DT_RUNPATH, runpath)] if text]
    tags += [(DT_STRTAB, image.add(".dynstr", SHT_STRTAB, strings)), (DT_STRSZ, len(strings))]
    data = image.add(".data", SHT_PROGBITS, bytes(8 * len(names) + 8))

    symbols = [image.symbol(0, 0, 0, 0)]
    symbols += [image.symbol(string(name), GLOBAL_OBJECT, 0, 0) for name in imports]
    symbols += [image.symbol(string(name), GLOBAL_OBJECT, DATA, data) for name in exports]
    table = image.add(".dynsym", SHT_DYNSYM, b"".join(symbols), STRINGS, 1, len(symbols[0]))
    tags += [(DT_SYMTAB, table), (DT_SYMENT, len(symbols[0]))]

    tags.append(_add_gnu_hash(image, len(imports), exports) if gnu_hash else _add_sysv_hash(image, len(names)))
    if imports:
        tags += _add_relocations(image, data, len(imports))
    if versions:
        wanted = sorted(set(versions.values()))
        indexes = [0, *(wanted.index(versions[name]) + 2 if name in versions else 1 for name in names)]
        needs = image.pack("HHIII", 1, len(wanted), string("libc.so.6"), 16, 0)
        for index, version in enumerate(wanted, 2):
            needs += image.pack("IHHII", _sysv_hash(version), 0, index, string(version), 16 * (version != wanted[-1]))
        versym = image.add(".gnu.version", SHT_VERSYM, image.pack("H" * len(indexes), *indexes), SYMBOLS, 0, 2)
        verneed = image.add(".gnu.version_r", SHT_VERNEED, needs, STRINGS, 1)
        tags += [(DT_VERSYM, versym), (DT_VERNEED, verneed), (DT_VERNEEDNUM, 1)]

    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(image.finish(tags, interpreter, sections, skew))
    path.chmod(0o755)
    return path


class _Image:
    """A file with one writable segment that covers all of it."""

    def __init__(self, cpu: Cpu, base: int) -> None:
        self.cpu = cpu
        self.base = base
        self.wide = cpu.bits == 64
        self.content = bytearray(288)  # Room for the file header and four program headers.
        self.section_names = b"\0.shstrtab\0"
        self.section_headers = [self.pack("IIWWWWIIWW", *[0] * 10)]

    def pack(self, layout: str, *values: int) -> bytes:
        """`struct.pack` in the file's byte order, with W for a word."""
        return struct.pack(self.cpu.order + layout.replace("W", "Q" if self.wide else "I"), *values)

    def add(self, name: str, kind: int, content: bytes, link: int = 0, info: int = 0, entry: int = 0) -> int:
        """Appends a section, and returns its address."""
        offset = len(self.content)
        self.content += content + bytes(-len(content) % 8)
        fields = (len(self.section_names), kind, 3, self.base + offset, offset, len(content), link, info, 8, entry)
        self.section_headers.append(self.pack("IIWWWWIIWW", *fields))
        self.section_names += name.encode() + b"\0"
        return self.base + offset

    def symbol(self, name: int, info: int, section: int, value: int) -> bytes:
        if self.wide:
            return self.pack("IBBHWW", name, info, 0, section, value, 0)
        return self.pack("IWWBBH", name, value, 0, info, 0, section)

    def segment(self, kind: int, offset: int, address: int, size: int, align: int) -> bytes:
        read_write = 6
        if self.wide:
            return self.pack("IIWWWWWW", kind, read_write, offset, address, address, size, size, align)
        return self.pack("IWWWWWIW", kind, offset, address, address, size, size, read_write, align)

    def finish(self, tags: list[tuple[int, int]], interpreter: str | None, sections: bool, skew: int) -> bytes:
        entries = [self.pack("WW", *tag) for tag in [*tags, (0, 0)]]
        dynamic = self.add(".dynamic", SHT_DYNAMIC, b"".join(entries), STRINGS, 0, len(entries[0]))
        segments = []
        if interpreter:
            address = self.add(".interp", SHT_PROGBITS, interpreter.encode() + b"\0")
            segments.append(self.segment(PT_INTERP, address - self.base, address, len(interpreter) + 1, 1))
        segments += [
            self.segment(PT_LOAD, skew, self.base, len(self.content) - skew, 0x1000),
            self.segment(PT_DYNAMIC, dynamic - self.base, dynamic, len(entries) * len(entries[0]), 8),
            self.segment(PT_GNU_STACK, 0, 0, 0, 16),
        ]
        table = count = 0
        if sections:
            names = self.pack("IIWWWWIIWW", 1, SHT_STRTAB, 0, 0, len(self.content), len(self.section_names), 0, 0, 1, 0)
            self.content += self.section_names + bytes(-len(self.section_names) % 8)
            table, count = len(self.content), len(self.section_headers) + 1
            self.content += b"".join([*self.section_headers, names])
        size = 64 if self.wide else 52
        header = b"\x7fELF" + bytes([2 if self.wide else 1, 1 if self.cpu.order == "<" else 2, 1]) + bytes(9)
        header += self.pack("HHIWWWIH", 3, self.cpu.machine, 1, 0, size, table, 0, size)
        header += self.pack("HH", len(segments[0]), len(segments))
        header += self.pack("HHH", len(self.section_headers[0]), count, max(count - 1, 0))
        header += b"".join(segments)
        return header + bytes(self.content[len(header) :])


def _add_gnu_hash(image: _Image, imports: int, exports: Sequence[str]) -> tuple[int, int]:
    """One bucket, behind a Bloom filter that lets every name through."""
    first = imports + 1
    table = image.pack("IIIIWI", 1, first, 1, 0, 2**image.cpu.bits - 1, first if exports else 0)
    for name in exports:
        code = 5381
        for byte in name.encode():
            code = (code * 33 + byte) % 2**32
        table += image.pack("I", code & ~1 | (name == exports[-1]))
    return DT_GNU_HASH, image.add(".gnu.hash", SHT_GNU_HASH, table, SYMBOLS)


def _add_sysv_hash(image: _Image, symbols: int) -> tuple[int, int]:
    """One bucket, whose chain runs down from the last symbol."""
    entry = "Q" if image.cpu is S390X else "I"  # The one CPU here whose entries are 8 bytes wide.
    values = [1, symbols + 1, symbols, 0, *range(symbols)]
    table = image.pack(entry * len(values), *values)
    return DT_HASH, image.add(".hash", SHT_HASH, table, SYMBOLS, 0, struct.calcsize(entry))


def _add_relocations(image: _Image, data: int, imports: int) -> list[tuple[int, int]]:
    """A loader looks up only the imports that a relocation uses."""
    name, kind, tag = (".rel.dyn", SHT_REL, DT_REL) if image.cpu is I386 else (".rela.dyn", SHT_RELA, DT_RELA)
    addend = image.pack("W", 0) if tag == DT_RELA else b""
    shift = 32 if image.wide else 8
    entries = [image.pack("WW", data + 8 * i, (i + 1) << shift | image.cpu.glob_dat) + addend for i in range(imports)]
    address = image.add(name, kind, b"".join(entries), SYMBOLS, 0, len(entries[0]))
    return [(tag, address), (tag + 1, len(entries) * len(entries[0])), (tag + 2, len(entries[0]))]


def _sysv_hash(name: str) -> int:
    code = 0
    for byte in name.encode():
        code = (code << 4) + byte
        code = (code ^ (code & 0xF0000000) >> 24) & 0x0FFFFFFF
    return code
