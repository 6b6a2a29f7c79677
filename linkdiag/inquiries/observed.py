"""Turns what LLDB was seen to do into needs, and sets it beside what the model predicts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from linkdiag.causes.engine import diagnose
from linkdiag.causes.not_linkage import not_linkage
from linkdiag.causes.scene import Scene
from linkdiag.evidence.census import sighted
from linkdiag.evidence.reach import reach
from linkdiag.evidence.rings import Hints, Ring
from linkdiag.inquiries.complaints import causes_in
from linkdiag.inquiries.swift_scenes import SwiftScenes
from linkdiag.live.lldb.debugger import Evaluation, Loading, Lookup, Observation, Plan
from linkdiag.loader.context import Machine
from linkdiag.loader.swift_autolink import SYSTEM_LINK_NAMES
from linkdiag.messages.session import swift_imports
from linkdiag.messages.transcript import read_output
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.modes import verdict
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.sections import SymbolReport
from linkdiag.model.wording import count, listing
from linkdiag.names.demangle import demangle

# Without debug information, this is all that LLDB says of a C function that it cannot find.
_UNDECLARED = re.compile(r"use of undeclared identifier '(\w+)'")


class Observed:
    def __init__(self, plan: Plan, seen: Observation, machine: Machine, hints: Hints, labels: Sequence[str]) -> None:
        self._plan, self._seen, self._machine, self._hints, self._labels = plan, seen, machine, hints, labels
        self._modules = seen.evaluations[-1].modules if seen.evaluations else seen.modules
        self._imports = tuple(swift_imports("\n".join(plan.expressions))) if plan.language == "swift" else ()

    def _as_seen(self, modules: Sequence[str]) -> Machine:
        return self._machine.as_seen(self._seen.host, modules)

    @cached_property
    def _scene(self) -> Scene:
        return Scene(self._as_seen(self._modules).start(), (), self._hints)

    def findings(self) -> list[Finding]:
        seen = self._seen
        failed = {load.name for load in seen.loads if load.error}
        # The REPL goes on without a word when it cannot load what -l names.
        optional = failed - set(self._plan.libraries) if self._plan.language == "swift" else set()
        found = [
            replace(finding, severity="warning") if load.name in optional else finding
            for load in seen.loads
            if load.error
            for finding in self._of_load(load)
        ]
        later = [
            finding for pair in zip(self._labels, seen.evaluations, strict=False) for finding in self._of_cell(*pair)
        ]
        later += self._of_lookups()
        # One root cause: whatever is in a library that did not load is missing for that reason.
        found += [
            finding
            for finding in later
            if not (finding.code == "not-loaded" and failed & {fact.file for fact in finding.evidence})
        ]
        found += self._of_mishap() + self._of_silent_loads(found)
        return [self._with_observations(finding) for finding in found]

    def _explained(
        self, text: str, modules: Sequence[str], origin: str | None, paths: Sequence[str] = ()
    ) -> list[Finding]:
        transcript = read_output(text)
        transcript = transcript._replace(
            complaints=tuple(each._replace(origin=origin) for each in transcript.complaints),
            imports=self._imports,
            paths=(*paths, *transcript.paths),
            language="swift" if self._plan.language == "swift" else None,
        )
        return causes_in(transcript, self._as_seen(modules), self._hints, self._plan.link)

    def _of_load(self, load: Loading) -> list[Finding]:
        machine, file = self._as_seen(self._seen.modules), self._machine.files.find(load.name)
        outcome = machine.judge(load.name, file) if file else None
        if outcome and outcome.needs:
            return diagnose(Scene(outcome.process, outcome.needs, self._hints, load.name))
        text = load.error or ""
        return self._explained(text, self._seen.modules, None, [load.name]) or [not_linkage(text, "error")]

    def _of_cell(self, label: str, cell: Evaluation) -> list[Finding]:
        if not cell.error:
            return []
        if found := self._explained(f"{cell.output}\n{cell.error}", cell.modules, label):
            return found
        if undeclared := _UNDECLARED.findall(cell.error):
            needs = [SymbolNeed(name, None, mode="repl", origin=label) for name in undeclared]
            scene = Scene(self._as_seen(cell.modules).start(), needs, self._hints)
            # It may as well be a slip of the keyboard, unless a file nearby has it.
            scene.needs = [need for need in scene.survey.unmet_lookups(needs) if scene.survey.within(need.name)]
            if scene.needs:
                return diagnose(scene)
        if self._seen.mishap and cell is self._seen.evaluations[-1] and cell.expression == self._seen.mishap.during:
            return []
        first = next((line for line in cell.error.splitlines() if "error:" in line), cell.error.strip())
        return [not_linkage(first, "error", Evidence("failed in", label))]

    def _of_lookups(self) -> list[Finding]:
        lookups = {lookup.name: lookup for lookup in self._seen.lookups}
        modes = {symbol.name: symbol.modes for symbol in self.symbols}
        failed = [SymbolNeed(name, None, mode="repl") for name, lookup in lookups.items() if not lookup.genuine]
        private = [
            SymbolNeed(name, None, mode="dlopen")
            for name, lookup in lookups.items()
            if lookup.genuine and not lookup.dlsym
        ]
        found = []
        for needs in (failed, private):
            for finding in diagnose(Scene(self._scene.process, needs, self._hints)) if needs else ():
                names = [symbol.name for symbol in finding.symbols]
                facts = [
                    Evidence("false success:", _false_success(lookups[name]))
                    for name in names
                    if lookups[name].landed_on and not lookups[name].genuine
                ]
                found.append(
                    replace(
                        finding,
                        modes=modes[names[0]],
                        evidence=(*finding.evidence, *facts),
                        severity="error" if needs is failed else "warning",
                    )
                )
        return found

    def _of_mishap(self) -> list[Finding]:
        mishap = self._seen.mishap
        if mishap is None:
            return []
        labels = dict(zip(self._plan.expressions, self._labels, strict=True))
        during = labels.get(mishap.during, mishap.during)
        if found := self._explained(mishap.detail, self._modules, during):
            return found
        what = {
            "timeout": "it did not finish in time",
            "debugger crashed": "LLDB crashed",
            "host died": "the host died",
        }
        return [not_linkage(f"{what[mishap.kind]}: {mishap.detail}", "error", Evidence("failed in", during))]

    def telling(self, loads: Iterable[Loading]) -> Iterator[Loading]:
        """Healthy sessions load the runtime, and fail to load the system's link names."""
        for load in loads:
            name = os.path.basename(load.name).removeprefix("lib").removesuffix(".so")
            if name not in SYSTEM_LINK_NAMES and (load.error or not name.startswith("swift")):
                yield load

    @cached_property
    def _silent_failures(self) -> list[Loading]:
        return [load for cell in self._seen.evaluations for load in self.telling(cell.loads) if load.error]

    def _of_silent_loads(self, others: Sequence[Finding]) -> list[Finding]:
        """A load that failed, and that no cell has come to depend on yet."""
        if not self._silent_failures:
            return []
        swift = SwiftScenes(self._as_seen(self._modules), self._hints, self._plan.link)
        known = {(finding.code, finding.file) for finding in others}
        found = (finding for name in self._imports for scene in swift.of_import(name) for finding in diagnose(scene))
        return [replace(finding, severity="warning") for finding in found if (finding.code, finding.file) not in known]

    def _with_observations(self, finding: Finding) -> Finding:
        if finding.code == "not-linkage":
            return finding
        rings = self._scene.survey.rings
        own = [
            path
            for path in self._modules
            if not rings.is_system(os.path.dirname(path)) and "/lib/swift/" not in path and path != self._seen.host
        ]
        others = count(len(self._modules) - len(own), "other module" if own else "module")
        facts = [Evidence("LLDB tried", f"{load.name}: {load.error}") for load in self._silent_failures]
        facts.append(Evidence("process had", listing([*own, f"{others} of the host and the system"], 6)))
        return replace(finding, evidence=(*finding.evidence, *facts))

    @cached_property
    def symbols(self) -> tuple[SymbolReport, ...]:
        shown = demangle(lookup.name for lookup in self._seen.lookups)
        if shown:
            self._scene.survey.expect(list(shown))
        return tuple(self._symbol(lookup, shown[lookup.name]) for lookup in self._seen.lookups)

    def _symbol(self, lookup: Lookup, shown: str) -> SymbolReport:
        survey = self._scene.survey
        definitions = survey.definitions(lookup.name, Ring.LOADED)
        if not any(each.reach == "exported" for each in definitions):
            definitions = [*definitions, *(each for each in survey.within(lookup.name) if each.reach == "static")]
        predicted, (compiled, dlopen, jit, repl) = reach(definitions)
        modes = predicted.but({"dlopen": verdict(lookup.dlsym), "repl": verdict(lookup.genuine)})
        in_lldb = (
            "LLDB found it"
            if lookup.genuine
            else _false_success(lookup)
            if lookup.landed_on
            else "LLDB did not find it"
        )
        dlopen = _beside(
            f"dlsym {'found' if lookup.dlsym else 'did not find'} it", modes.dlopen, predicted.dlopen, dlopen
        )
        reasons = (compiled, dlopen, jit, _beside(in_lldb, modes.repl, predicted.repl, repl))
        return SymbolReport(lookup.name, shown, tuple(map(sighted, definitions)), modes, reasons, predicted=predicted)


def _false_success(lookup: Lookup) -> str:
    if lookup.landed_on == lookup.name:
        return f"LLDB gave a wrong address for {lookup.name}"
    return (
        f"LLDB answered {lookup.name} with the address of {lookup.landed_on} in {os.path.basename(lookup.module or '')}"
    )


def _beside(observation: str, observed: str, predicted: str, reason: str) -> str:
    if predicted in (observed, "unknown"):
        return f"observed: {observation}; {reason}"
    return f"observed: {observation}, which differs from the prediction that {reason}; the observation stands"
