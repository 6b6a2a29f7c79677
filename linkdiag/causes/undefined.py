from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import link_name, named, names_of, needed_by, seen_in, short, subject_of, them
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Ring
from linkdiag.formats.archive import Archive
from linkdiag.loader.local_symbols import local_symbols
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.wording import count, listing


class Undefined(Cause[SymbolNeed]):
    code = "undefined"
    summary = "Nothing that linkdiag found defines the symbol."
    gives = ("symbol",)
    manual = """
        The evidence ran out, so no cause is named. The finding says where linkdiag looked, and which stripped files
        could hold the symbol as a local one without showing it.

        If the provider is somewhere else, add `--search DIR`. If the file is a plugin that gets the symbol from the
        program that loads it, add `--host PROGRAM`. Otherwise the source that defines it was left out of the build, and
        `-Wl,--no-undefined` makes the linker say so.
    """

    def as_last_resort(self, need: SymbolNeed, scene: Scene) -> Clue[SymbolNeed] | None:
        return Clue(need, need.file, need)

    def describe(self, clues: Sequence[Clue[SymbolNeed]], scene: Scene) -> Finding:
        names, requester = names_of(clues), clues[0].need.file
        seen = [each for name in names for each in scene.survey.within(name, Ring) if each.reach == "exported"]
        programs = [each for each in seen if each.file.kind == "program" and each.ring != Ring.LOADED]
        expected = dict.fromkeys(f"{clue.proof.library} ({clue.proof.version})" for clue in clues if clue.proof.library)
        evidence = [
            *needed_by(clues),
            *(Evidence("expected from", f"{library}, which lacks it") for library in expected),
            *seen_in("exported by", programs, ", a program that may be its host"),
            *seen_in(
                "of no use in",
                [each for each in seen if each not in programs and each.ring != Ring.LOADED],
                ": another version or copy",
            ),
            *_whereabouts(scene),
        ]
        wants = f"{short(requester)} needs {subject_of(names)}, and no" if requester else "no"
        message = (
            f"{wants} library or archive that was searched defines {them(names) if requester else subject_of(names)}"
        )
        fixes = [
            advice(f"if it is a plugin of {short(each.path)}, check it with --host {each.path}")
            for each in programs[:1]
        ]
        fixes.append(
            advice("install the library that should define it; if it is installed elsewhere, add --search DIR")
        )
        if requester:
            cure = "add the source or library that defines it to the link, and -Wl,--no-undefined to catch this"
            fixes.append(repair(f"{cure} (CMake: target_sources or target_link_libraries({link_name(requester)} ...))"))
        return Finding(
            self.code,
            message,
            requester,
            ALL_FAIL,
            named(names),
            tuple(evidence),
            tuple(fixes),
            confidence="low" if programs else "high",
        )


def _whereabouts(scene: Scene) -> Iterator[Evidence]:
    survey = scene.survey
    for library in scene.process.loaded:
        if not survey.rings.is_system(os.path.dirname(library.path)) and not local_symbols(scene.files, library.file):
            yield Evidence(
                "stripped:", f"{library.path} could hold it as a local symbol without showing it", library.path
            )
    files = [seen.file for ring in Ring for seen in survey.sightings(ring)]
    archives = sum(isinstance(file, Archive) for file in files)
    folders = [folder for ring in Ring if ring != Ring.SYSTEM for folder in survey.rings.folders(ring)]
    totals = f"{count(len(files) - archives, 'binary', 'binaries')} and {count(archives, 'archive')}"
    places = f"{listing(folders)}, and in " if folders else ""
    yield Evidence("looked in", f"{totals}: in {places}the system's folders")
