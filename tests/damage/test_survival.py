"""What would kill a process that mapped its files, or demangled names itself, leaves this one alive."""

import itertools
import os

import pytest
from damage_bench import Bench
from damage_seeds import SOURCE
from support import write_elf

import linkdiag
from linkdiag.filesystem.view import FileSystem
from linkdiag.formats.source import DamagedError


def replace(path):
    path.with_name("new").write_bytes(path.read_bytes()[::-1] + b"more")
    path.with_name("new").replace(path)


CHANGES = {"shrinks": lambda path: os.truncate(path, 100), "is replaced": replace, "vanishes": os.unlink}


@pytest.mark.parametrize(
    ("role", "change"),
    [
        *(("subject", change) for change in CHANGES),
        *((role, "shrinks") for role in ("dependency", "archive", "folder", "why")),
        *((role, "is replaced") for role in ("neighbour", "diff")),
    ],
)
def test_a_file_that_changes_after_any_read(tmp_path, monkeypatch, role, change):
    bench, pread = Bench(tmp_path.resolve()), os.pread
    built = bench.world.archive("libv.a", {"v.o": SOURCE}) if role == "archive" else bench.world.lib("libv.so", SOURCE)
    victim, user = bench.app / built.name, bench.user(*[built.name] * (role == "dependency"))
    command = {
        "subject": (linkdiag.check, victim),
        "folder": (linkdiag.check, bench.app),
        "why": (linkdiag.why, "kept", victim),
        "diff": (linkdiag.diff, victim, user),
    }.get(role, (linkdiag.check, user))
    left = 0

    def read_then_change(descriptor, size, offset):
        nonlocal left
        data = pread(descriptor, size, offset)
        if os.readlink(f"/proc/self/fd/{descriptor}") == str(victim) and not (left := left - 1):
            CHANGES[change](victim)
        return data

    monkeypatch.setattr(os, "pread", read_then_change)
    for reads in itertools.count(1):
        victim.write_bytes(built.read_bytes())
        left = reads
        if role in ("neighbour", "archive"):
            bench.report(*command)
        else:
            bench.report_or_refusal(victim, *command)
        if left > 0:
            break
    assert reads > 2


def test_old_offsets_are_not_used_in_a_new_file(tmp_path):
    past_the_first_page = [f"old{number}" for number in range(500)]
    file = FileSystem().open(str(write_elf(tmp_path / "liba.so", exports=past_the_first_page)))
    write_elf(tmp_path / "liba.so", exports=[*past_the_first_page, "new"])

    with pytest.raises(DamagedError, match="changed while it was being read"):
        file.validate()


@pytest.mark.parametrize(
    "name",
    [
        "_Z1f1AIiiiE" + "".join(f"S_IS{n}_S{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOP"),
        "_Z1f" + "P" * 30_000 + "i",
        "$s" + "Say" * 5000 + "Si" + "G" * 5000 + "D",
        "_RINvC1a1f" + "R" * 30_000 + "uE",
    ],
    ids=["exponential", "deep C++", "deep Swift", "deep Rust"],
)
def test_a_name_that_makes_a_demangler_explode(tmp_path, name):
    bench = Bench(tmp_path.resolve())
    library = write_elf(bench.app / "liba.so", imports=[name, "_Z4finev"])

    report = bench.report(linkdiag.check, library).to_dict()
    shown = {symbol["name"]: symbol["demangled"] for finding in report["findings"] for symbol in finding["symbols"]}
    assert name in shown
    assert shown["_Z4finev"] == "fine()"
