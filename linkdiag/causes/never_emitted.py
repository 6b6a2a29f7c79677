from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import be, named, names_of, needed_by, seen_in, strict_link, subject_of, them
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition, Query
from linkdiag.evidence.rings import Ring
from linkdiag.model.findings import Evidence, Finding, SymbolName
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL, ONLY_COMPILED, Modes
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.wording import count
from linkdiag.names.demangle import demangle, demangled
from linkdiag.names.parts import CLASS_TABLES, Name, parse
from linkdiag.names.query import Spelling


class Omission(NamedTuple):
    kind: Literal["key function", "rtti", "template", "inline", "constant", "cell"]
    entity: str
    witness: Definition | None  # other code of the same class or template, which shows that its home is here


class NeverEmitted(Cause[Omission]):
    code = "never-emitted"
    summary = "No compiler ever generated the code for this symbol."
    gives = ("symbol",)
    manual = """
        A class's vtable is emitted only in the file that defines its key function, the first virtual function that is
        not inline; declare that function without a body, and there is no vtable anywhere. A template has code only for
        the arguments that some source file used with its definition in sight. Code built with `-fno-rtti` has no
        typeinfo. A debugger cannot call an inline function that the program did not keep. A name in `__lldb_expr_N`
        belongs to an earlier cell of the REPL, which failed or did not emit it: run that cell again, or join the cells.

        Define the key function or make it pure, instantiate the template explicitly or move it into the header, and
        agree on `-fno-rtti`.
    """

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Omission] | None:
        # No library can hold such a name, so there is nothing to search for.
        if ring == Ring.LOADED and need.file is None and Spelling(need.name).is_from_earlier_cell:
            return Clue(need, "cell", Omission("cell", "", None))
        return None

    def as_last_resort(self, need: SymbolNeed, scene: Scene) -> Clue[Omission] | None:
        name = Spelling(need.name).parts
        if name.language != "c++" or need.version:  # a version shows that some release of a library did have it
            return None
        # It may have been generated after all: for a host that nobody named, or inside a stripped file.
        if scene.survey.within(need.name) or (name.path[0] != "std" and _may_be_stripped_away(need, name, scene)):
            return None
        if not name.template and name.special not in CLASS_TABLES:
            return _inline(need, name, scene)
        if name.special == "typeinfo" and (tables := scene.survey.within("_ZTV" + need.name[4:], [Ring.LOADED])):
            return Clue(need, (need.file, "rtti", tables[0].file), Omission("rtti", name.qualified, tables[0]))
        owner = name.path if name.special in CLASS_TABLES or len(name.path) < 3 else name.path[:-1]
        witness = scene.once(_other_code_of, owner)
        # When plain functions of its namespace or class are missing too, a whole library is missing.
        if witness is None and scene.once(_plainly_missing)[name.path[0]]:
            return None
        if name.template:
            return Clue(need, (need.file, "template"), Omission("template", "::".join(name.path), witness))
        return Clue(need, (need.file, name.path), Omission("key function", name.qualified, witness))

    def describe(self, clues: Sequence[Clue[Omission]], scene: Scene) -> Finding:
        (kind, entity, witness), names = clues[0].proof, names_of(clues)
        missing = subject_of(names)
        if kind == "cell":
            facts = (*needed_by(clues), Evidence("named after", "__lldb_expr_N, the REPL's module for one cell"))
            return _of_an_earlier_cell(
                f"{missing} belongs to an earlier cell, which left no code for it", named(names), facts
            )
        evidence = [*needed_by(clues), Evidence("defined", "in no library or archive that was searched")]
        if witness:
            evidence += seen_in("related code in", [witness], f": {demangled(witness.symbol.name)}")
        if kind == "key function":
            message = f"{missing} was never generated: the first virtual function of {entity} has no body in any file"
            cure = (
                f"define the key function of {entity}, its first virtual function that is not inline, or make it pure "
                f"(= 0), and check that its source is built (CMake: target_sources){strict_link(scene)}"
            )
        elif kind == "rtti":
            message = f"{missing} was never generated: the file that defines {entity} was built with -fno-rtti"
            cure = "compile both sides with -fno-rtti, or neither (CMake: target_compile_options)"
        elif kind == "inline":
            message = f"{missing} was never generated: it is inline and unused, or the optimiser did not keep it"
            cure = (
                "build with -O0 -fkeep-inline-functions, or mark it __attribute__((used)) (CMake: "
                "target_compile_options)"
            )
        elif kind == "constant":
            message = f"{missing} was never generated: it looks like a constant that only its class declares"
            cure = "define it once outside its class, in a source file that is built (CMake: target_sources)"
        else:
            message = f"{missing} was never generated: no source file instantiated the template with these arguments"
            cure = (
                f"instantiate {entity} explicitly where it is defined (`template ...;`), or move its definition into "
                f"the header (CMake: target_sources){strict_link(scene)}"
            )
        fixes = [repair(cure)]
        if clues[0].need.file is None:
            fixes.insert(0, advice("use it once in the program and rebuild, or write the expression without it"))
        return Finding(
            self.code,
            message,
            clues[0].need.file,
            ALL_FAIL,
            named(names),
            tuple(evidence),
            tuple(fixes),
            confidence="high" if witness and kind not in ("inline", "constant") else "medium",
        )


def _of_an_earlier_cell(message: str, symbols: Iterable[SymbolName], evidence: Iterable[Evidence]) -> Finding:
    fixes = (
        advice("if the cell that defines it failed, mend it and run it again, then every cell that uses it"),
        advice("otherwise define and use it in one cell, mark it `public`, or pass its default arguments yourself"),
        repair("move the code into a module, built as a shared library with -module-link-name"),
    )
    modes = Modes("ok", "unknown", "ok", "fails")
    return Finding(
        NeverEmitted.code, f"{message}; no library is at fault", None, modes, tuple(symbols), tuple(evidence), fixes
    )


def split_across_cells(errors: Sequence[Finding]) -> Finding:
    """What the errors come to, once the same code has been seen to work in one cell."""
    symbols = dict.fromkeys(symbol for error in errors for symbol in error.symbols)
    places = dict.fromkeys(fact for error in errors for fact in error.evidence if fact.label == "failed in")
    return _of_an_earlier_cell("this code fails only when it is split across cells", symbols, places)


def optimised_away(lost: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    """One warning for all the libraries of a new build: compiled programs make their own copies of such code."""
    if names := sorted({name for each in lost.values() for name in each}):
        message = (
            f"{count(len(names), 'inline, template or static symbol')} {be(names)} no longer generated, so a REPL "
            f"cannot call {them(names)}"
        )
        evidence = tuple(Evidence("fewer in", f"{path}: {len(each):,}", path) for path, each in lost.items() if each)
        cure = (
            "if a REPL needs them, instantiate them explicitly, or build with -fkeep-inline-functions (CMake: "
            "target_compile_options)"
        )
        yield Finding(
            NeverEmitted.code,
            message,
            evidence[0].file,
            ONLY_COMPILED,
            named(names),
            evidence,
            (repair(cure),),
            "warning",
        )


def _inline(need: SymbolNeed, name: Name, scene: Scene) -> Clue[Omission] | None:
    """LLDB knew the function from debug information. If the rest of its class is loaded, only this part lacks code."""
    if need.mode != "repl" or name.special or len(name.path) < 2 or name.path[0] == "std":
        return None
    witness = scene.once(_other_code_of, name.path[:-1])
    if witness is None:
        return None
    if name.signature:
        return Clue(need, "inline", Omission("inline", name.qualified, witness))
    return Clue(need, "constant", Omission("constant", name.qualified, witness))


def _may_be_stripped_away(need: SymbolNeed, name: Name, scene: Scene) -> bool:
    """LLDB took the name from debug information. If no stripped file has any of that class, none is its home."""
    stripped = set(scene.once(Scene.stripped)) - {need.file}
    if not stripped or need.mode != "repl" or len(name.path) < 2:
        return bool(stripped)
    holders = {each.path for each in scene.once(_code_of, name.path[:-1])}
    return not holders or not holders.isdisjoint(stripped)


def _other_code_of(scene: Scene, owner: tuple[str, ...]) -> Definition | None:
    return next(iter(scene.once(_code_of, owner)), None)


def _code_of(scene: Scene, owner: tuple[str, ...]) -> list[Definition]:
    found = scene.survey.select(Query(fragments=[f"{len(owner[-1])}{owner[-1]}"]), Ring.LOADED)[:2000]
    shown = demangle(each.symbol.name for each in found)
    paths = ((each, parse(each.symbol.name, shown[each.symbol.name]).path) for each in found)
    return [each for each, path in paths if path[: len(owner)] == owner]


def _plainly_missing(scene: Scene) -> Counter[str]:
    names = [
        Spelling(name).parts for name in demangle(need.name for need in scene.needs if isinstance(need, SymbolNeed))
    ]
    return Counter(name.path[0] for name in names if not name.template and name.special not in CLASS_TABLES)
