"""Will a REPL get from `import M` to M's code?"""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.engine import diagnose
from linkdiag.causes.library_not_found import module_not_found
from linkdiag.causes.undefined import module_without_code
from linkdiag.causes.unknown_format import unknown_format
from linkdiag.evidence.module_code import library_without_code
from linkdiag.evidence.rings import Hints
from linkdiag.evidence.survey import Survey
from linkdiag.filesystem.view import is_within
from linkdiag.formats.identify import named_like_module_map
from linkdiag.formats.source import DamagedError
from linkdiag.inquiries.swift_scenes import SwiftScenes
from linkdiag.loader.context import Machine
from linkdiag.loader.local_symbols import local_symbols
from linkdiag.loader.swift_autolink import REPL_IMPORTS
from linkdiag.loader.swift_files import FoundModule, names_cpu, open_module, targets_cpu
from linkdiag.loader.swift_modules import ModuleIndex
from linkdiag.loader.swift_toolchain import is_stock_module
from linkdiag.model.findings import Finding
from linkdiag.model.sections import FileSummary


def check_module(machine: Machine, path: str, hints: Hints, link: Sequence[str]) -> tuple[FileSummary, list[Finding]]:
    cpu = machine.runtime.target.cpu
    swift = SwiftScenes(machine, _with_its_folders(path, hints, cpu), link)
    summary = FileSummary(path, "Swift module")
    try:
        found = open_module(machine.files, path, cpu)
    except DamagedError as error:
        return summary, diagnose(swift.of_refusal(error.path or path, "damaged", str(error)))
    if found.module.unknown_format:
        return summary, [unknown_format(path, found.module.unknown_format)]
    if not targets_cpu(found.module, cpu):
        return summary, diagnose(swift.of_refusal(path, "platform", f"built for {found.module.target}"))

    findings = [finding for scene in swift.of_module(found) for finding in diagnose(scene)]
    repl = swift.repl
    given = {attempt.path for name in REPL_IMPORTS for attempt in repl.import_module(name) if name != found.module.name}
    loads = [
        each.path for each in repl.import_module(found) if each.path and each.path not in given and not each.load.failed
    ]
    return summary._replace(loads=tuple(loads), assumed=repl.assumed), findings


def check_required_module(
    machine: Machine, name: str, folders: Sequence[str], libraries: Sequence[str], hints: Hints, link: Sequence[str]
) -> list[Finding]:
    """The user has said that these files suffice for a REPL, so what they leave to others is an error too."""
    cpu = machine.runtime.target.cpu
    # A cross toolchain has the module once for each target.
    indexes = [ModuleIndex(machine.files, [folder], None, cpu) for folder in folders]
    copies = [each for index in indexes if (each := index.find(name)) and is_within(each.path, index.folders[0])]
    found = min(copies, key=lambda each: not targets_cpu(each.module, cpu), default=None)
    if found is None:
        damaged = [index.damaged[name].path or name for index in indexes if name in index.damaged]
        places = hints.search or folders
        return check_module(machine, damaged[0], hints, link)[1] if damaged else [module_not_found(name, places)]
    if found.module.unknown_format:
        return [unknown_format(found.path, found.module.unknown_format)]

    home = os.path.dirname(found.path)
    if not is_stock_module(machine.files, found.path):
        hints = hints._replace(
            include_dirs=tuple(dict.fromkeys((home, *folders))),
            link_dirs=hints.link_dirs or (tuple(dict.fromkeys((home, *libraries))) if libraries else ()),
        )
    own = _with_its_folders(found.path, hints, cpu)
    swift = SwiftScenes(machine, own, link)
    scenes = swift.of_failed_import(name) or swift.of_module(found)
    return [finding for scene in scenes for finding in diagnose(scene)] or _without_code(found, swift, own)


def _without_code(found: FoundModule, swift: SwiftScenes, hints: Hints) -> list[Finding]:
    attempts = swift.repl.import_module(found)
    survey = Survey(swift.repl.process, hints)
    library = library_without_code(survey, found, [attempt.path for attempt in attempts if attempt.path])
    if library is None:
        return []
    stripped = local_symbols(survey.process.files, library.file) is None
    return [module_without_code(found.module.name, found.path, library.path, stripped=stripped)]


def _with_its_folders(path: str, hints: Hints, cpu: str) -> Hints:
    """Whoever imports a module has its folder as -I. Without any -L, they are taken to have it as -L too."""
    folder = os.path.dirname(path)
    if folder.endswith(".swiftmodule"):
        folder = os.path.dirname(folder)
    name = os.path.basename(folder)
    # C modules, SwiftPM's and those of older toolchains often lie one level below their libraries.
    is_below = name == "Modules" or names_cpu(name, cpu) or named_like_module_map(path)
    return hints._replace(
        paths=(path,),
        include_dirs=tuple(dict.fromkeys((*hints.include_dirs, folder))),
        link_dirs=hints.link_dirs or ((folder, os.path.dirname(folder)) if is_below else (folder,)),
    )
