"""Every kind of archive yields the member that defines a symbol. The real linker confirms that it is there."""

import pytest
from support import AARCH64, POWERPC, assert_healthy, findings, need, sole

LONG = "a_member_whose_name_does_not_fit_in_sixteen_bytes.o"
MEMBERS = {"crc.o": "int crc(void) { return 1; }", LONG: "int digest(void) { return 2; }"}
SIGNER = "int crc(void), digest(void); int sign(void) { return crc() + digest(); }"


def member_names(found):
    return {member.rpartition("/")[2] for _, member in found.members}


@pytest.fixture
def signer(world):
    signer = world.lib("libsigner.so", SIGNER)
    assert not world.dlopen(signer).ok
    return signer


@pytest.mark.parametrize(
    "command",
    [
        "ar rcs",
        "ar rcS",
        "ar rcsT",
        "ar rcST",
        "llvm-ar --format=bsd rcs",
        "llvm-ar --format=bsd rcS",
        "llvm-ar rcs 64",
    ],
    ids=["gnu", "gnu-no-index", "thin", "thin-no-index", "bsd", "bsd-no-index", "64-bit-index"],
)
def test_members_and_long_names(world, signer, monkeypatch, command):
    if command.endswith(" 64"):
        monkeypatch.setenv("SYM64_THRESHOLD", "1")
    tool, *flags = command.removesuffix(" 64").split()
    objects = [world.obj(world.scratch / name, source) for name, source in MEMBERS.items()]
    world.tool(need(f"{tool}-14", tool), *flags, "libhash.a", *objects)
    need("ld.lld")
    assert world.compiled("sign", "-fuse-ld=lld", "-lsigner", "-Wl,--whole-archive,libhash.a,--no-whole-archive").ok

    found = sole(world.check(signer), "static-only")
    assert member_names(found) == set(MEMBERS)
    assert world.dlopen_after(found.shell, signer).ok
    assert sole(world.check("libhash.a"), "static-only", "warning").symbols == ["crc", "digest"]


def test_a_thin_archive_names_its_members_from_its_own_folder(world):
    objects = [world.obj(f"objects/{name}", source).relative_to(world.path) for name, source in MEMBERS.items()]
    signer = world.lib("lib/libsigner.so", SIGNER)
    world.tool("ar", "rcST", "lib/libhash.a", *objects)
    assert b"../objects/crc.o" in (world / "lib/libhash.a").read_bytes()
    assert not world.dlopen(signer).ok

    assert member_names(sole(world.check(signer), "static-only")) == set(MEMBERS)


def test_gcc_lto_members(world, signer):
    world.archive("libhash.a", MEMBERS, "-flto", ar=["gcc-ar", "rcs"])
    assert world.compiled("sign", "-flto", "-lsigner", "-lhash").ok

    assert member_names(sole(world.check(signer), "static-only")) == set(MEMBERS)


def test_llvm_bitcode_members(world, signer):
    source = """target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
        target triple = "x86_64-pc-linux-gnu"
        define i32 @crc() { ret i32 1 }
        define i32 @digest() { ret i32 2 }"""
    member = world.scratch / "hash.o"
    world.tool(need("llvm-as-14", "llvm-as"), world.write(world.scratch / "hash.ll", source), "-o", member)
    world.tool(need("llvm-ar-14", "llvm-ar"), "rcs", "libhash.a", member)
    need("ld.lld")
    assert world.compiled("sign", "-fuse-ld=lld", "-lsigner", "-lhash").ok

    assert member_names(sole(world.check(signer), "static-only")) == {"hash.o"}


def test_odd_sized_text_members_and_repeated_names(world, signer):
    notes = world.write(world.scratch / "notes.txt", "odd")
    twins = [world.obj(world.scratch / str(i) / "same.o", source) for i, source in enumerate(MEMBERS.values())]
    world.tool("ar", "qcs", "libhash.a", notes, *twins)
    assert world.compiled("sign", "-lsigner", "-lhash").ok

    found = sole(world.check(signer), "static-only")
    assert (found.symbols, member_names(found)) == (["crc", "digest"], {"same.o"})
    for shell in found.shells:
        assert world.dlopen_after(shell, signer).ok


def test_a_common_symbol_is_a_definition(world):
    world.archive("libhash.a", {"seed.o": "int seed;"}, "-fcommon")
    signer = world.lib("libsigner.so", "extern int seed; int sign(void) { return seed; }")
    assert world.compiled("sign", "-lsigner", "-lhash").ok

    sole(world.check(signer), "static-only")


@pytest.mark.parametrize("cpu", [AARCH64, POWERPC], ids=lambda cpu: cpu.name)
def test_an_archive_for_another_cpu_is_read_but_provides_nothing(world, signer, cpu):
    source = world.write(world.scratch / "hash.s", ".globl crc, digest\ncrc: digest: nop\n")
    member = world.scratch / "hash.o"
    world.tool(need("llvm-mc-14", "llvm-mc"), f"-triple={cpu.name}-linux-gnu", "-filetype=obj", source, "-o", member)
    world.tool(need("llvm-ar-14", "llvm-ar"), "rcs", "libhash.a", member)
    assert not world.compiled("sign", "-lsigner", "-lhash").ok

    sole(world.check(signer), "undefined")
    assert sole(world.check("libhash.a", sysroot=cpu.sysroot), "static-only", "warning").symbols == ["crc", "digest"]


def test_an_archive_without_members_offers_nothing(world):
    world.tool("ar", "rcs", "libstub.a")
    assert world.compiled("getpid", "-lstub").ok

    assert_healthy(world.check("libstub.a"))


def test_a_truncated_archive(world):
    archive = world.archive("libhash.a", MEMBERS)
    world.write(archive, archive.read_bytes()[:-700])
    assert not world.compiled("digest", "-lhash").ok

    assert "truncated" in sole(world.check(archive), "bad-file").told


def test_a_thin_archive_that_lost_its_members(world):
    member = world.obj("crc.o", MEMBERS["crc.o"])
    world.tool("ar", "rcsT", "libhash.a", "crc.o")
    member.unlink()
    assert not world.compiled("crc", "-lhash").ok

    assert "crc.o" in "".join(found.told for found in findings(world.check("libhash.a")))
