"""Replays a recorded import in the loader model, up to the load that failed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkdiag.causes.circumstances import raised_as, raised_later
from linkdiag.causes.engine import diagnose
from linkdiag.causes.not_linkage import not_linkage
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Hints
from linkdiag.inquiries.complaints import causes_in
from linkdiag.inquiries.python_failures import foreign_builds, refused_versions
from linkdiag.live.imports.records import Death, Failure, Opening, Recording
from linkdiag.loader.context import Machine
from linkdiag.messages.complaint import Transcript
from linkdiag.messages.transcript import read_output
from linkdiag.model.findings import Evidence, Finding, noted
from linkdiag.model.needs import ExtensionNeed, LibraryNeed, Need, SymbolNeed

_ABOUT_LOADING = re.compile(r"(?i)load|librar|native|extension|shared|binary|compiled|backend|\.so\b|\bdll\b|import")
_ABOUT_DATA = re.compile(r"(?i)\w\.(ya?ml|json|toml|ini|cfg|conf|xml|txt|csv|db|dat|np[yz]|pkl|pt|h5|onnx|png|jpe?g)\b")


class Replay:
    def __init__(self, recording: Recording, machine: Machine, hints: Hints) -> None:
        self._recording, self._hints = recording, hints
        self._machine = machine.as_seen(recording.python, recording.at_start)

    def findings(self) -> list[Finding]:
        if self._recording.death:
            return self._of_death(self._recording.death)
        return self._of_failure(self._recording.failure) if self._recording.failure else []

    def _before(self, position: int) -> Machine:
        """The process as it was when that opening began."""
        process, openings = self._machine.start(), self._recording.openings
        for opening in openings[:position]:
            earlier = len(process.loaded)
            with process.observing(opening.mapped):
                if opening.error is None and opening.name:
                    process.dlopen(opening.name, into_global_scope=bool(opening.flags & os.RTLD_GLOBAL))
                for path in opening.mapped:  # what C code or cffi opened meanwhile
                    process.dlopen(path)
            for library in process.loaded[earlier:]:
                library.opened_by = opening.during
        for path in openings[position].mapped if position < len(openings) else ():
            if os.path.realpath(openings[position].name) != path:
                process.dlopen(path)
        return self._machine.being(process)

    def _of_opening(self, position: int, hides: str | None = None) -> list[Finding]:
        opening, machine = self._recording.openings[position], self._before(position)
        process = machine.start()
        needs = process.unmet(process.dlopen(opening.name))
        if opening.flags & 3 == os.RTLD_LAZY:
            needs = [need for need in needs if not (isinstance(need, SymbolNeed) and need.lazy)]
        said = _read(opening.error or "")
        if any(each.kind == "python-init" for each in said.complaints) and opening.module:
            needs = [ExtensionNeed(opening.module, machine.files.given(opening.name), hides=hides)]
        hints = self._hints._replace(paths=tuple(_homes(opening, self._recording.failure, needs)))
        findings = diagnose(Scene(process, needs, hints, importing=opening.during))
        # C code may have opened a library globally without being seen to, so only the loader's word proves this one.
        blamed = {each.name for each in said.complaints}
        findings = [each for each in findings if each.code != "local-scope" or blamed & {s.name for s in each.symbols}]
        return findings or causes_in(said._replace(paths=(opening.name, *said.paths)), machine, hints)

    def _of_failure(self, failure: Failure) -> list[Finding]:
        openings, raised = self._recording.openings, f"{failure.type}: {failure.message}".strip()
        # Of several tries at one library, the one that found a file says the most.
        tried = sorted(failure.openings, key=lambda at: (not os.path.exists(openings[at].name), -at))
        for position in tried:
            hides = dict(failure.shadowing).get(openings[position].name)
            if findings := self._of_opening(position, hides):
                reworded = (openings[position].error or "") not in failure.message
                fell_back = failure.type == "ModuleNotFoundError"
                return [raised_as(each, raised, fell_back=fell_back) if reworded else each for each in findings]
        if findings := self._without_a_failed_load(failure):
            return findings

        swallowed = [at for at, each in enumerate(openings) if each.error and each.during == failure.module]
        follows = swallowed and _follows_from(failure, openings[swallowed[-1]], openings[swallowed[-1] + 1 :])
        if follows and (findings := self._of_opening(swallowed[-1])):
            return [raised_later(each, raised) for each in findings]
        facts = [
            Evidence("failed in", f"import {failure.module}"),
            *(Evidence("raised in", path, path) for path in failure.files[:1]),
        ]
        return [not_linkage(raised, "error", *facts)]

    def _without_a_failed_load(self, failure: Failure) -> list[Finding]:
        recording, hints = self._recording, self._hints
        if failure.missing:
            folders = [os.path.abspath(folder) for folder in failure.search_path]
            return foreign_builds(self._machine, failure.missing, folders, recording.suffixes, hints)
        last = next((each for each in reversed(recording.openings) if each.module), None)
        if (
            last
            and last.module
            and (found := refused_versions(self._machine, last.module, last.name, failure.message, hints))
        ):
            return found
        said = _read(failure.traceback)  # dlsym's errors, and those of loads by cffi or by C code
        return causes_in(said, self._before(len(recording.openings)), hints) if said.complaints else []

    def _of_death(self, death: Death) -> list[Finding]:
        openings = self._recording.openings
        inside = bool(openings) and not openings[-1].finished
        if (said := _read(death.stderr)).complaints and not death.timed_out:
            said = said._replace(paths=(*(each.name for each in openings[-1:] if inside), *said.paths))
            findings = causes_in(said, self._before(len(openings) - inside), self._hints)
        else:
            findings = self._of_opening(len(openings) - 1) if inside and not death.timed_out else []
        ending = Evidence("Python", f"{death.how} during `import {death.module}`")
        if findings:
            return [noted(finding, ending) for finding in findings]
        facts = [Evidence("while loading", openings[-1].name, openings[-1].name)] if inside else []
        facts += [Evidence("last output:", line.strip()) for line in death.stderr.splitlines() if line.strip()][:12]
        return [not_linkage(f"Python {ending.detail}", "error", *facts)]


def _read(text: str) -> Transcript:
    """The user never saw this text, so its line numbers would mean nothing."""
    said = read_output(text)
    return said._replace(complaints=tuple(each._replace(origin=None) for each in said.complaints))


def _homes(opening: Opening, failure: Failure | None, needs: Sequence[Need]) -> list[str]:
    """A library that was asked for by its bare name probably ships with the package that asked."""
    unplaced = "/" not in opening.name and any(isinstance(need, LibraryNeed) for need in needs)
    return [path for path in failure.files[:3] if "/ctypes/" not in path][:1] if unplaced and failure else []


def _follows_from(failure: Failure, caught: Opening, later: Sequence[Opening]) -> bool:
    """Whether an exception with no loader error in its chain is the package's own word for one that it caught."""
    stem = os.path.basename(caught.name).partition(".")[0]
    if failure.missing or any(each.error is None and os.path.basename(each.name).startswith(stem) for each in later):
        return False
    package = (caught.by or caught.during).partition(".")[0]
    same_package = any(f"/{package}/" in path or path.endswith(f"/{package}.py") for path in failure.files[:1])
    about_code = _ABOUT_LOADING.search(failure.message) and not _ABOUT_DATA.search(failure.message)
    return same_package and (stem in failure.message or bool(about_code))
