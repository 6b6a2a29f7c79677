"""The same Swift cells, run four ways. That tells a packaging defect from code that fails only when it is split."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from linkdiag.causes.never_emitted import split_across_cells
from linkdiag.live.child import Ended
from linkdiag.live.lldb.debugger import Observation, Plan, observe
from linkdiag.live.swift_programs import as_program, as_script
from linkdiag.loader.context import Machine
from linkdiag.loader.swift_toolchain import toolchain_at
from linkdiag.messages.transcript import read_text
from linkdiag.model.errors import InputError
from linkdiag.model.findings import Evidence, Finding, noted
from linkdiag.model.modes import verdict
from linkdiag.model.sections import Way
from linkdiag.model.wording import clipped


def ways_of(plan: Plan, apart: Observation, machine: Machine, lldb: str | None) -> tuple[Way, ...]:
    toolchain = toolchain_at(machine.files, apart.host)
    if toolchain is None:
        raise InputError(apart.host, "the Swift compiler that goes with this REPL was not found")
    source = "\n".join(plan.expressions)
    joined = observe(plan._replace(expressions=(source,), symbols=()), lldb)
    flags = [
        *(f"-I{folder}" for folder in plan.include_dirs),
        *(f"-L{folder}" for folder in plan.link_dirs),
        *(f"-l{name}" for name in plan.link),
    ]
    arguments = (os.path.join(toolchain.root, "bin"), source, flags, plan.environment, plan.timeout)
    return (
        Way("cells", *_of_session(apart)),
        Way("joined", *_of_session(joined)),
        Way("script", *_of_run(as_script(*arguments))),
        Way("compiled", *_of_run(as_program(*arguments))),
    )


def compared(findings: Sequence[Finding], ways: Sequence[Way]) -> list[Finding]:
    works = {way.way: way.ok for way in ways}
    if works["joined"] and not works["cells"]:
        fact = Evidence("joined:", "the same code works in one cell, so it fails only because it is split")
        lookups = [each for each in findings if each.severity == "error" and each.code != "not-linkage"]
        others = [noted(each, fact) if each.severity == "error" else each for each in findings if each not in lookups]
        findings = [split_across_cells(lookups), *others] if lookups else others
    elif not works["cells"]:
        fact = Evidence("joined:", "the cells fail in one piece too, so it is not their splitting")
        findings = [
            replace(each, evidence=(*each.evidence, fact)) if each.severity == "error" else each for each in findings
        ]
    # A failed link proves less: the user's own build may name more libraries.
    observed = {"jit": verdict(works["script"]), **({"compiled": verdict(True)} if works["compiled"] else {})}
    return [
        replace(each, modes=each.modes._replace(**observed)) if each.severity == "error" else each for each in findings
    ]


def _of_session(seen: Observation) -> tuple[bool, str]:
    errors = [f"{cell.output}\n{cell.error}" for cell in seen.evaluations if cell.error]
    errors += [seen.mishap.detail] if seen.mishap else []
    return not errors, _gist(errors[0]) if errors else ""


def _of_run(ended: Ended) -> tuple[bool, str]:
    return ended.status == 0, "" if ended.status == 0 else _gist(ended.stderr) or f"it {ended.how}"


def _gist(text: str) -> str:
    if not text.strip():
        return ""
    transcript = read_text(text)
    return clipped(
        transcript.complaints[0].text if transcript.complaints else transcript.other_error or text.strip(), 160
    )
