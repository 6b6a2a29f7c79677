"""Will a REPL get from `import M` to M's code?"""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.engine import diagnose
from linkdiag.causes.unknown_format import unknown_format
from linkdiag.evidence.rings import Hints
from linkdiag.formats.source import DamagedError
from linkdiag.inquiries.swift_scenes import SwiftScenes
from linkdiag.loader.context import Machine
from linkdiag.loader.swift_autolink import REPL_IMPORTS
from linkdiag.loader.swift_files import names_cpu, open_module, targets_cpu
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


def _with_its_folders(path: str, hints: Hints, cpu: str) -> Hints:
    """Whoever imports a module has its folder as -I. Without any -L, they are taken to have it as -L too."""
    folder = os.path.dirname(path)
    if folder.endswith(".swiftmodule") or path.endswith(".modulemap"):
        folder = os.path.dirname(folder) if folder.endswith(".swiftmodule") or not hints.link_dirs else folder
    name = os.path.basename(folder)
    # SwiftPM and older toolchains keep modules one level below their libraries.
    homes = (folder, os.path.dirname(folder)) if name == "Modules" or names_cpu(name, cpu) else (folder,)
    return hints._replace(
        paths=(path,),
        include_dirs=tuple(dict.fromkeys((*hints.include_dirs, folder))),
        link_dirs=hints.link_dirs or homes,
    )
