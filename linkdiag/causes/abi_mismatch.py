from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import (
    is_c_library,
    link_name,
    named,
    names_of,
    needed_by,
    objected,
    objected_to,
    short,
    subject_of,
)
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import NEAR
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL, ALL_UNKNOWN
from linkdiag.model.needs import Objection, SymbolNeed
from linkdiag.names.demangle import demangled, language
from linkdiag.names.near import Kind
from linkdiag.names.query import Spelling

_STRING_ABI = (
    "compile {user} with -D_GLIBCXX_USE_CXX11_ABI={abi} (CMake: target_compile_definitions({target} PRIVATE "
    "_GLIBCXX_USE_CXX11_ABI={abi}))"
)
_REBUILD = (
    "rebuild {user} against the headers of the installed {provider}: check its -I flags (CMake: find_package(... "
    "EXACT))"
)
_STALE_SWIFT = (
    "{provider} has {symbol} with another signature, so it and its Swift module come from different builds",
    "ship the module and {provider} from one run of swiftc -emit-module -emit-library (CMake: install both together)",
)

# For each kind of near miss: what differs, and the repair.
_WORDING = {
    Kind.WANTS_CXX: (
        "{user} wants {symbol} as C++, and {provider} has it as C",
        (
            'declare it inside extern "C" {{ ... }} in the header that {user} includes, or compile that source as C: '
            "-x c (CMake: the LANGUAGE property)"
        ),
    ),
    Kind.WANTS_C: (
        "{user} wants {symbol} as C, and {provider} has it as C++",
        'define it extern "C" in {provider}, or compile that source as C: -x c (CMake: the LANGUAGE property)',
    ),
    Kind.WANTS_OLD_STRING_ABI: ("{user} uses the old std::string ABI, and {provider} the C++11 one", _STRING_ABI),
    Kind.WANTS_NEW_STRING_ABI: ("{user} uses the C++11 std::string ABI, and {provider} the old one", _STRING_ABI),
    Kind.CXX_LIBRARY: (
        "{user} and {provider} were built with different C++ libraries, libc++ and libstdc++",
        "build both with the same -stdlib= (CMake: CMAKE_CXX_FLAGS)",
    ),
    Kind.NAMESPACE_VERSION: (
        "{user} was built for another release of {provider}, whose names carry its version",
        _REBUILD,
    ),
    Kind.FORTRAN: (
        "{user} and {provider} disagree about the underscore that Fortran adds to {symbol}",
        "declare the routine bind(C), or agree on -fno-underscoring (CMake: the FortranCInterface module)",
    ),
    Kind.RUST_HASH: (
        "{user} was built against another build of {provider}",
        'build both in one cargo run with the same rustc, or export the function as #[no_mangle] extern "C"',
    ),
    Kind.SIGNATURE: ("{user} wants {symbol}, and {provider} has it with another signature", _REBUILD),
}


class Miss(NamedTuple):
    kind: Kind
    definition: Definition


class AbiMismatch(Cause[Miss]):
    code = "abi-mismatch"
    summary = "The provider has nearly that symbol: the two sides were built to different rules."
    gives = ("symbol",)
    manual = """
        C++, Swift and Rust put a function's types into its symbol, so two builds that disagree about a type do not
        meet. linkdiag recognises a missing `extern "C"`, the two ABIs of `std::string` (`_GLIBCXX_USE_CXX11_ABI`),
        libc++ against libstdc++, a versioned namespace, Fortran's underscore, another build of a Rust crate, and a
        changed signature. It shows the name that was wanted beside the one that exists.

        No setting at run time cures this. Install builds that were made for each other, or rebuild one side with the
        other's headers and flags.
    """

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Miss] | None:
        if ring == Ring.LOADED:
            return self._claim(need, scene, [ring], overloads=False)
        # An overload is normal, so another signature counts only when no near file has the very symbol.
        return self._claim(need, scene, NEAR, overloads=True) if ring == NEAR[-1] else None

    def _claim(self, need: SymbolNeed, scene: Scene, rings: Sequence[Ring], *, overloads: bool) -> Clue[Miss] | None:
        for ring in rings:
            for kind, definition in scene.survey.near_misses(need.name, ring):
                if _is_telling(need, kind, definition, scene) and (overloads or _is_decisive(kind, definition, scene)):
                    return Clue(need, (need.file, definition.file, kind), Miss(kind, definition))
        return None

    def describe(self, clues: Sequence[Clue[Miss]], scene: Scene) -> Finding:
        (kind, first), names, requester = clues[0].proof, names_of(clues), clues[0].need.file
        words = {
            "user": short(requester),
            "provider": "its own code" if first.path == requester else short(first.path),
            "symbol": subject_of(names),
            "target": link_name(short(requester)),
            "abi": int(kind == Kind.WANTS_OLD_STRING_ABI),
        }
        stale = requester is None and Spelling(names[0]).language == "swift"
        message, cure = (text.format(**words) for text in (_STALE_SWIFT if stale else _WORDING[kind]))
        evidence = needed_by(clues)
        for definition in [clue.proof.definition for clue in clues[:3]]:
            has = f"{demangled(definition.symbol.name)} in {definition.where}"
            evidence.append(Evidence("nearest is", has, definition.path, definition.member_name))
        user = "the Swift module" if stale else words["user"]
        fixes = (advice(f"install a build of {user} that was made for this {short(first.path)}"), repair(cure))
        sure = first.ring == Ring.LOADED and kind != Kind.FORTRAN
        return Finding(
            self.code,
            message,
            requester,
            ALL_FAIL,
            named(names),
            tuple(evidence),
            fixes[first.path == requester :],
            confidence="high" if sure else "medium",
        )

    def of_objections(self, objections: Sequence[Objection]) -> Finding | None:
        first, subject = objections[0], objected_to(objections)
        if first.reason == "thread-local":
            message = (
                f"{subject} is thread-local in {short(first.other)}, and an ordinary variable in {short(first.file)}"
            )
            message = message if first.other else f"{subject} is thread-local in one file, and not in another"
            cure = "declare it __thread on both sides or on neither; then rebuild both (CMake: --clean-first)"
            return objected(self.code, message, objections, [repair(cure)])
        if first.reason == "resized":
            message = (
                f"{subject} has changed its size since {short(first.file)} was linked, which holds a copy of the old"
            )
            cure = f"link {short(first.file)} again, against the installed library (CMake: --clean-first)"
            return replace(
                objected(self.code, message, objections, [repair(cure)]), severity="warning", modes=ALL_UNKNOWN
            )
        return None


def _is_telling(need: SymbolNeed, kind: Kind, definition: Definition, scene: Scene) -> bool:
    if definition.source is not None or (definition.file.kind == "program" and definition.ring != Ring.LOADED):
        return False
    if is_c_library(definition.path):  # a C++ `error(const char *)` has nothing to do with libc's `error`
        return False
    if kind != Kind.SIGNATURE:
        return True
    if need.mode == "repl" and need.file is None and _is_used_here(definition, scene):
        return False  # the debugged program was built with that overload, so the one that LLDB knows is another
    # Each user emits the inline overloads that it calls, and says nothing by that about the others.
    emitted_here = definition.symbol.binding == "weak" or definition.reach == "local"
    return not emitted_here and not Spelling(need.name).parts.template


def _is_used_here(definition: Definition, scene: Scene) -> bool:
    name, program = definition.symbol.name, scene.process.program
    if program is None or language(name) != "c++":
        return False
    return definition.file is program.file or bool(program.file.dynamic.symbols.imports_named({name}))


def _is_decisive(kind: Kind, definition: Definition, scene: Scene) -> bool:
    """`compress(int)` and zlib's `compress` may be strangers, and so may `solve` and `solve_`."""
    if kind in (Kind.WANTS_CXX, Kind.WANTS_C):
        return not scene.survey.rings.is_system(definition.path.rpartition("/")[0])
    return kind not in (Kind.SIGNATURE, Kind.FORTRAN)
