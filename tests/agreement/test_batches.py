"""A quick batch of each comparison. `scripts/agree` runs the long ones."""

from collections import Counter

import pytest
from support import need, need_path

from . import batches, installed
from .planted import DEFECTS, FOREIGN
from .workshop import LINKERS


@pytest.fixture(params=[0, 1], ids=batches.libc_of)
def first_seed(request):
    for tool in (*LINKERS, "musl-gcc" if request.param else "gcc"):
        need(tool)
    need_path("/usr/lib/x86_64-linux-gnu/Scrt1.o")
    return request.param


def test_generated_worlds(first_seed, tmp_path):
    tally, libc = Counter(), batches.libc_of(first_seed)
    assert list(batches.disagreements("worlds", range(first_seed, 120, 2), tmp_path.resolve(), tally)) == []
    assert min(tally[f"{libc} loads"], tally[f"{libc} fails"], tally["bindings"]) >= 10, "the batch shows too little"


def test_each_planted_defect(first_seed, tmp_path):
    need_path(FOREIGN)
    seeds = range(first_seed, 2 * len(DEFECTS), 2)
    assert list(batches.disagreements("planted", seeds, tmp_path.resolve(), Counter())) == []


@pytest.mark.parametrize(("cpu", "emulator"), [("aarch64", "aarch64"), ("s390x", "s390x"), ("powerpc", "ppc")])
def test_the_libraries_of_another_cpu(cpu, emulator):
    tally, sysroot = Counter(), str(need_path(f"/usr/{cpu}-linux-gnu"))
    assert list(installed.disagreements(["/lib"], tally, sysroot, need(f"qemu-{emulator}"))) == []
    assert tally["files with: symbol"], "libthread_db always leaves some symbols to the debugger"
