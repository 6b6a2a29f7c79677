"""The global scope of a live process. Each test has a process of its own, since a load cannot be undone."""

from __future__ import annotations

import sys

from support import World


def run(world: World, code: str) -> list[str]:
    prelude = "import sys; from linkdiag.live.scope import globally_visible\n"
    outcome = world.run(sys.executable, "-S", "-c", prelude + code, env=world.cli_environment())
    assert outcome.ok, outcome.stderr
    return outcome.stdout.splitlines()


def test_only_global_libraries_are_visible_and_asking_changes_nothing(world: World) -> None:
    world.lib("below.so", "char pad[1 << 16]; char zeroed[1 << 16];")
    world.lib("open.so", "int shared(void) { return 1; }", world / "below.so")
    world.lib("closed.so", "int shared(void) { return 2; } int own(void) { return 3; }")
    world.lib("unloaded.so", "int other(void) { return 4; }")
    world.symlink("link.so", "open.so")
    code = """if True:
        import ctypes
        probes = {"link.so": ["shared"], "below.so": ["zeroed"], "closed.so": ["shared", "own", "a\\0"],
                  "unloaded.so": ["other"], "absent.so": ["shared"]}
        ctypes.CDLL("./closed.so"); ctypes.CDLL("./open.so", ctypes.RTLD_GLOBAL)
        print(*sorted(globally_visible(probes)))
        print(hasattr(ctypes.CDLL(None), "own"), "unloaded.so" in open("/proc/self/maps").read())
        ctypes.CDLL("./closed.so", ctypes.RTLD_GLOBAL)
        print(*sorted(globally_visible(probes)))"""
    assert run(world, code) == ["below.so link.so", "False False", "below.so closed.so link.so"]


def test_ctypes_is_not_loaded_to_find_out(world: World) -> None:
    assert run(world, "print(globally_visible({}), '_ctypes' in sys.modules)") == ["None False"]


def test_a_refusal_by_an_audit_hook_is_no_answer(world: World) -> None:
    code = "import ctypes; sys.addaudithook(lambda event, _: event == 'open' and 1 / 0); print(globally_visible({}))"
    assert run(world, code) == ["None"]
