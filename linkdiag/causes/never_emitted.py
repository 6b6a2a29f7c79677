from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import named, names_of, needed_by, seen_in, subject_of
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition, Query
from linkdiag.evidence.rings import Ring
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import SymbolNeed
from linkdiag.names.demangle import demangle, demangled
from linkdiag.names.parts import Name, parse

_CLASS_TABLES = ("vtable", "VTT", "typeinfo", "typeinfo name", "construction vtable")


class Omission(NamedTuple):
    kind: Literal["key function", "rtti", "template"]
    entity: str
    witness: Definition | None  # other code of the same class or template, which shows that its home is here


class NeverEmitted(Cause[Omission]):
    code = "never-emitted"
    summary = "No compiler ever generated the code for this symbol."
    manual = """
        A class's vtable is emitted only in the file that defines its key function, the first virtual function that is
        not inline; declare that function without a body, and there is no vtable anywhere. A template has code only for
        the arguments that some source file used with its definition in sight. Code built with `-fno-rtti` has no
        typeinfo.

        Define the key function or make it pure, instantiate the template explicitly or move it into the header, and
        agree on `-fno-rtti`.
    """

    def as_last_resort(self, need: SymbolNeed, scene: Scene) -> Clue[Omission] | None:
        name = parse(need.name, demangled(need.name))
        # A version shows that some release of a library did have it.
        if name.language != "c++" or need.version or not (name.template or name.special in _CLASS_TABLES):
            return None
        if name.special == "typeinfo" and (tables := scene.survey.within("_ZTV" + need.name[4:], [Ring.LOADED])):
            return Clue(need, (need.file, "rtti", tables[0].file), Omission("rtti", name.qualified, tables[0]))
        owner = name.path if name.special in _CLASS_TABLES or len(name.path) < 3 else name.path[:-1]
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
        evidence = [*needed_by(clues), Evidence("defined", "in no library or archive that was searched")]
        if witness:
            evidence += seen_in("related code in", [witness], f": {demangled(witness.symbol.name)}")
        if kind == "key function":
            message = f"{missing} was never generated: the first virtual function of {entity} has no body in any file"
            cure = (
                f"define the key function of {entity}, its first virtual function that is not inline, or make it pure "
                "(= 0); "
                "link with -Wl,--no-undefined to catch this, and check that its source is built (CMake: target_sources)"
            )
        elif kind == "rtti":
            message = f"{missing} was never generated: the file that defines {entity} was built with -fno-rtti"
            cure = "compile both sides with -fno-rtti, or neither (CMake: target_compile_options)"
        else:
            message = f"{missing} was never generated: no source file instantiated the template with these arguments"
            cure = (
                f"instantiate {entity} explicitly where it is defined (`template ...;`), or move its definition into "
                "the "
                "header; link with -Wl,--no-undefined to catch this (CMake: target_link_options)"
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
            confidence="high" if witness else "medium",
        )


def _other_code_of(scene: Scene, owner: tuple[str, ...]) -> Definition | None:
    found = scene.survey.select(Query(fragments=[f"{len(owner[-1])}{owner[-1]}"]), Ring.LOADED)[:2000]
    shown = demangle(each.symbol.name for each in found)
    paths = ((each, parse(each.symbol.name, shown[each.symbol.name]).path) for each in found)
    return next((each for each, path in paths if path[: len(owner)] == owner), None)


def _plainly_missing(scene: Scene) -> Counter[str]:
    shown = demangle(need.name for need in scene.needs if isinstance(need, SymbolNeed))
    names: list[Name] = [parse(*pair) for pair in shown.items()]
    return Counter(name.path[0] for name in names if not name.template and name.special not in _CLASS_TABLES)
