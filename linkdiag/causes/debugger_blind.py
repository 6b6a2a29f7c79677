from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import be, named, names_of, needed_by, seen_in, short, subject_of, them
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.reach import reach
from linkdiag.evidence.rings import Ring
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.wording import count


class DebuggerBlind(Cause[Definition]):
    code = "debugger-blind"
    summary = "The symbol is in a loaded file, and this LLDB cannot use it."
    gives = ("lookup",)
    manual = """
        LLDB reads symbol tables, and never asks the loader. Depending on its version it fails, or gives a wrong
        address, for a thread-local or absolute symbol, for a version that is not the default, for a file without
        section headers, and for a symbol that is only in `.gnu_debugdata`.

        If the symbol is exported, ask the loader in the expression: `(void *)dlsym(handle, "name")`.

        As a warning from `diff`: stripping took away local symbols that LLDB could use in the old build.
    """

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Definition] | None:
        if need.mode != "repl" or need.file or ring != Ring.LOADED:
            return None
        found = scene.survey.definitions(need.name, ring)
        return Clue(need, (found[0].file, reach(found)[1]), found[0]) if found else None

    def describe(self, clues: Sequence[Clue[Definition]], scene: Scene) -> Finding:
        first, names = clues[0].proof, names_of(clues)
        modes, reasons = reach(scene.survey.definitions(names[0], Ring.LOADED))
        why = reasons[-1] if modes.repl != "ok" else "linkdiag knows of no reason; this LLDB was seen to fail"
        ask = f'ask the loader instead: (void *)dlsym((void *)dlopen("{first.path}", 1), "{names[0]}")'
        return Finding(
            self.code,
            (
                f"{subject_of(names)} {be(names)} in {short(first.path)}, which is loaded, but LLDB cannot use "
                f"{them(names)}"
            ),
            None,
            modes.but({"repl": "fails"}),
            named(names),
            (*needed_by(clues), *seen_in("defined in", (clue.proof for clue in clues)), Evidence("because", why)),
            (
                advice(ask if modes.dlopen == "ok" else "install the file's debug symbols, or try a newer LLDB"),
                repair("offer an ordinary exported function that returns it, and keep the file's section headers"),
            ),
            confidence="high" if modes.repl != "ok" else "medium",
        )


def stripped_away(lost: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    """One warning for all the libraries of a new build."""
    if names := sorted({name for each in lost.values() for name in each}):
        evidence = tuple(
            Evidence("stripped:", f"{path} lost {len(each):,}", path) for path, each in lost.items() if each
        )
        cure = (
            "ship the symbols apart: objcopy --only-keep-debug, then --add-gnu-debuglink (CMake: install without "
            "--strip)"
        )
        message = f"stripping took {count(len(names), 'local symbol')} that LLDB could use before"
        yield Finding(
            DebuggerBlind.code, message, evidence[0].file, ALL_FAIL, named(names), evidence, (repair(cure),), "warning"
        )
