"""Failed imports in which the loader had no part, and that are about a native file all the same."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkdiag.causes.engine import diagnose
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Hints
from linkdiag.loader.context import Machine
from linkdiag.model.findings import Finding
from linkdiag.model.needs import ExtensionNeed

# What pybind11 and Cython say from inside a module that has loaded.
_REFUSAL = re.compile(
    r"Python version mismatch: .*|compile.?time (?:Python )?version .* does not match runtime version.*"
)


def foreign_builds(
    machine: Machine, module: str, folders: Sequence[str], accepted: Sequence[str], hints: Hints
) -> list[Finding]:
    """Python says "No module named" of a file whose tag is not its own."""
    name = module.rpartition(".")[2]
    built = re.compile(rf"{re.escape(name)}(\.(cpython-|pypy|graalpy|abi3)[\w-]*\.so|(\.[\w-]+)?\.pyd)")
    paths = [
        os.path.join(folder, entry)
        for folder in folders
        for entry in machine.files.entries(folder)
        if built.fullmatch(entry)
    ]
    for path in paths[-1:]:
        file = machine.files.find(path)
        if file is None or os.path.basename(path).removeprefix(name) in accepted:
            continue
        outcome = machine.judge(path, file)
        needs = outcome.needs if outcome.refuses(path) else [ExtensionNeed(module, path, tuple(accepted))]
        return diagnose(Scene(outcome.process, needs, hints))
    return []


def refused_versions(machine: Machine, module: str, path: str, message: str, hints: Hints) -> list[Finding]:
    refusal = _REFUSAL.search(message)
    return (
        diagnose(Scene(machine.start(), [ExtensionNeed(module, path, objection=refusal[0])], hints)) if refusal else []
    )
