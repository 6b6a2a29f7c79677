"""The same Swift cells, run four ways. That tells a packaging defect from code that fails only when it is split."""

from __future__ import annotations

import os

from linkdiag.live.child import Ended
from linkdiag.live.lldb.debugger import Observation, Plan, observe
from linkdiag.live.swift_programs import as_program, as_script, search_flags
from linkdiag.loader.context import Machine
from linkdiag.loader.swift_toolchain import toolchain_at
from linkdiag.messages.transcript import read_output
from linkdiag.model.errors import InputError
from linkdiag.model.sections import Way
from linkdiag.model.wording import clipped


def ways_of(plan: Plan, apart: Observation, machine: Machine, lldb: str | None) -> tuple[Way, ...]:
    toolchain = toolchain_at(machine.files, apart.host)
    if toolchain is None:
        raise InputError(apart.host, "the Swift compiler that goes with this REPL was not found")
    source = "\n".join(plan.expressions)
    joined = observe(plan._replace(expressions=(source,), symbols=()), lldb)
    flags = search_flags(plan.include_dirs, plan.link_dirs, plan.link)
    arguments = (os.path.join(toolchain.root, "bin"), source, flags, plan.environment, plan.timeout)
    return (
        Way("cells", *_of_session(apart)),
        Way("joined", *_of_session(joined)),
        Way("script", *_of_run(as_script(*arguments))),
        Way("compiled", *_of_run(as_program(*arguments))),
    )


def _of_session(seen: Observation) -> tuple[bool, str]:
    errors = [f"{cell.output}\n{cell.error}" for cell in seen.evaluations if cell.error]
    errors += [seen.mishap.detail] if seen.mishap else []
    return not errors, _gist(errors[0]) if errors else ""


def _of_run(ended: Ended) -> tuple[bool, str]:
    return ended.status == 0, "" if ended.status == 0 else _gist(ended.stderr) or f"it {ended.how}"


def _gist(text: str) -> str:
    transcript = read_output(text)
    return clipped(
        transcript.complaints[0].text if transcript.complaints else transcript.other_error or text.strip(), 160
    )
