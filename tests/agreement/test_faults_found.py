"""Each fault that a generated world has shown, in its smallest form."""

import signal

import pytest
from support import ORIGIN, runpath, sole, soname

MAIN = "int main(void) { return 0; }"


@pytest.fixture
def musl(world):
    world.use("musl-gcc")
    return world


def test_musl_carries_on_without_a_missing_preload(musl):
    top = musl.lib("libtop.so", "")
    real = musl.dlopen(top, env={"LD_PRELOAD": "libabsent.so"})
    assert (real.ok, real.stderr) == (True, "")
    report = musl.check(top, preload=["libabsent.so"])
    assert report.ok
    assert "silently" in report.findings[0].message


def test_on_musl_the_programs_run_path_does_not_serve_a_preload(musl):
    musl.lib("private/libdep.so", "")
    shim = musl.lib("libshim.so", "", "-Lprivate", "-ldep")
    app = musl.program("app", MAIN, runpath(musl / "private"))
    assert "libdep.so" in musl.run(app, env={"LD_PRELOAD": str(shim)}).stderr
    assert sole(musl.check(app, preload=[shim], host=None), "library-not-found").file == shim

    assert musl.run(app, env={"LD_PRELOAD": "libdep.so"}).ok
    assert [each.severity for each in musl.check(app, preload=["libdep.so"], host=None).findings] == ["warning"]


def test_musl_knows_a_library_by_one_name(musl):
    musl.lib("private/libone.so", "")
    musl.symlink("private/libalias.so", "libone.so")
    musl.lib("liblate.so", "", "-Lprivate", "-lalias")
    musl.lib("libearly.so", "", "-Lprivate", "-lone", "-lalias", runpath(musl / "private"))
    top = musl.lib("libtop.so", "", "-learly", "-llate", ORIGIN)
    assert "libalias.so" in musl.dlopen(top).stderr
    assert sole(musl.check(top), "library-not-found").file == musl / "liblate.so"


def test_a_weak_thread_local_reference_crashes_musl_alone(either_libc):
    world = either_libc
    user = world.lib("libuse.so", "extern __thread int slot __attribute__((weak)); int *at(void) { return &slot; }")
    assert world.dlopen(user).status == (-signal.SIGSEGV if world.musl else 0)
    assert world.check(user).ok != world.musl


@pytest.mark.parametrize(("archive", "code"), [("libcore.a", "static-only"), ("libstranger.a", "undefined")])
def test_a_versioned_symbol_left_in_an_archive(world, archive, code):
    flags = (soname("libcore.so"), world.versions("V1 { global: *; };"))
    stride = "int stride(void) { return 1; }"
    world.lib("libcore.so", stride + "int keep;", *flags)
    user = world.lib("libuse.so", "int stride(void); int use(void) { return stride(); }", "-lcore", ORIGIN)
    world.lib("libcore.so", "int keep;", *flags)
    world.archive(archive, {"stride.o": stride})
    assert not world.dlopen(user).ok
    found = sole(world.check(user), code)
    assert archive in found.told
    if code == "static-only":
        assert world.dlopen_after(found.shells[0], user).ok


def test_an_unused_import_may_name_a_version_of_an_unversioned_library(world):
    source = "int spare(void) { return 1; }"
    world.lib("libcore.so", source, world.versions("V1 { global: *; };"))
    user = world.lib("libuse.so", '__asm__(".globl spare");', "-lcore", ORIGIN)
    assert "spare@V1" in world.tool("readelf", "--dyn-syms", user)
    world.lib("libcore.so", source, "-nostdlib")
    assert world.dlopen(user).ok
    assert world.check(user).ok
