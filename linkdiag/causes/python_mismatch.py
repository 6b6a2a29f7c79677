from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import named, names_of, needed_by, short, subject_of
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Query, Sighting, definitions_in
from linkdiag.evidence.rings import Ring
from linkdiag.formats.elf.file import ElfFile
from linkdiag.loader.python_host import python_version_for
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair
from linkdiag.model.modes import Modes
from linkdiag.model.needs import ExtensionNeed, SymbolNeed
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing

_ONLY_IMPORT_FAILS = Modes("unknown", "fails", "unknown", "unknown")
# NumPy, PyQt and others start their names with Py too.
_CPYTHON_API = re.compile(
    r"_?Py(_|(Arg|Bool|Buffer|ByteArray|Bytes|Callable|Capsule|CFunction|Cell|Class|CMethod|CObject|Code|Codec|Complex|Config"
    r"|Context|Coro|CriticalSection|Descr|Dict|Err|Eval|Exc|Exception|File|Float|Frame|FrozenSet|Function|GC|Gen|GILState|Import"
    r"|Index|Instance|Int|InterpreterState|Iter|List|Long|Mapping|Marshal|Mem|MemoryView|Method|Module|ModuleDef|Monitoring"
    r"|Mutex|Number|Object|OS|Run|Runtime|Sequence|Set|Slice|State|String|StructSequence|Sys|Thread|ThreadState|Time|TraceBack"
    r"|Trash|Tuple|Type|Unicode|UnicodeUCS[24]|UnicodeWriter|Unstable|Vectorcall|Weakref)(_|$))"
)


class PythonMismatch(Cause[None]):
    code = "python-mismatch"
    summary = "The extension module was built for another Python, or lacks the right init function."
    gives = ("python-init",)
    manual = """
        Python takes `name.cpython-311-x86_64-linux-gnu.so` only if that tag is its own; for any other it says "No
        module named". It then calls `PyInit_name`, so a file that was renamed, or a plain library that happens to be
        called `name.so`, gives "does not define module export function". A module built for another version may also
        need a `Py*` function that this one lacks.

        Install or build the module with this very interpreter: `python -m pip install --force-reinstall`. A library
        that is not a module must not have a module's name.
    """

    def for_extension(self, need: ExtensionNeed, scene: Scene) -> Clue[None] | None:
        return Clue(need, need.file, None)

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[None] | None:
        # Some other Python's libpython is bound to have it, and loading that would be no cure.
        return Clue(need, need.file, None) if need.file and scene.in_python and _CPYTHON_API.match(need.name) else None

    def describe(self, clues: Sequence[Clue[None]], scene: Scene) -> Finding:
        need, program = clues[0].need, scene.process.program
        python = program.path if program else "python"
        rebuild = (
            advice(
                f"install or build it with this interpreter: {quote(python)} -m pip install --force-reinstall PACKAGE"
            ),
            repair(
                "build it against that interpreter's headers, with -I from its sysconfig (CMake: "
                f"Python_EXECUTABLE={python})"
            ),
        )
        if not isinstance(need, ExtensionNeed):
            names = names_of(clues)
            message = (
                f"{short(need.file)} needs {subject_of(names)}, which this Python does not have: it was built for "
                "another"
            )
            evidence = (*needed_by(clues), Evidence("interpreter", python, python))
            return Finding(self.code, message, need.file, _ONLY_IMPORT_FAILS, named(names), evidence, rebuild)
        if need.accepted and not need.file.endswith(
            tuple(need.module.rpartition(".")[2] + end for end in need.accepted)
        ):
            built_for = python_version_for(short(need.file))
            other = (
                f"Python {built_for}"
                if built_for and f"{built_for.replace('.', '')}-" not in need.accepted[0]
                else "another Python or system"
            )
            evidence = (
                Evidence("file", need.file, need.file),
                Evidence("accepted", f"{listing(need.accepted)}, by {python}"),
            )
            message = f"{need.module} was built for {other}, so this Python does not see it"
            return Finding(self.code, message, need.file, _ONLY_IMPORT_FAILS, (), evidence, rebuild)
        if need.objection:
            evidence = (Evidence("file", need.file, need.file), Evidence("it said", need.objection))
            message = f"{need.module} was built for another Python, and refuses this one"
            return Finding(self.code, message, need.file, _ONLY_IMPORT_FAILS, (), evidence, rebuild)
        return self._without_init(need, scene, rebuild)

    def _without_init(self, need: ExtensionNeed, scene: Scene, rebuild: tuple[Fix, ...]) -> Finding:
        name, file = need.module.rpartition(".")[2], scene.files.find(need.file)
        wanted, query = f"PyInit_{name}", Query([f"init{name}"], ["PyInit_"])
        seen = Sighting(need.file, file, Ring.LOADED) if isinstance(file, ElfFile) else None
        found = {each.symbol.name: each.reach for each in definitions_in(seen, query, scene.runtime)} if seen else {}
        others = [each for each, reach in found.items() if each.startswith("PyInit_") and reach == "exported"]
        declare = repair(
            f"declare it as PyMODINIT_FUNC {wanted}(void), which exports it with C linkage (CMake: Python_add_library)"
        )
        fixes: tuple[Fix, ...] = (declare,)
        if any(each.startswith("_Z") and wanted in each for each in found):
            plight = f'defines {wanted} as a C++ function, without extern "C"'
        elif wanted in found:
            plight = f"has {wanted}, but does not export it"
        elif others:
            plight = f"defines {others[0]}, and Python looks for {wanted}: the file or the function was renamed"
            suffix = short(need.file).removeprefix(name)
            fixes = (advice(f"rename the file to {others[0][7:]}{suffix}, and import it under that name"), declare)
        elif f"init{name}" in found:
            plight, fixes = "was built for Python 2", rebuild
        else:
            plight = f"is a plain library, which Python takes for the module {need.module}"
            fixes = (
                advice(f"rename it, to lib{name}.so for instance, or move it out of {os.path.dirname(need.file)}"),
                repair(
                    f"name it with -o lib{name}.so (CMake: OUTPUT_NAME); if it is meant as a module, define {wanted}"
                ),
            )
        evidence = [Evidence("file", need.file, need.file), Evidence("init functions:", listing(found) or "none")]
        evidence += [Evidence("it hides", need.hides, need.hides)] if need.hides else []
        return Finding(
            self.code,
            f"{short(need.file)} {plight}",
            need.file,
            _ONLY_IMPORT_FAILS,
            named([wanted]),
            tuple(evidence),
            fixes,
        )
