from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import needed_by, route, run_path_words, short
from linkdiag.causes.scene import Scene
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import LibraryNeed, Refusal


class EscapesPackage(Cause[Refusal]):
    code = "escapes-package"
    summary = "The package works only through a path outside it."
    manual = """
        It loads on the machine that built it, because a run path, an absolute name, `LD_LIBRARY_PATH` or a symbolic
        link leads to the build tree. On a user's machine there is nothing there. The verdicts are for that machine. In
        a plain folder, which may be installed already, this is a warning.

        Ship the library, and give its users a run path relative to `$ORIGIN`. The system's libraries and the
        dependencies that the package declares are allowed; `--external NAME` allows others, such as a GPU driver.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[Refusal] | None:
        outside = [refusal for refusal in need.refusals if refusal.obstacle == "outside"]
        return Clue(need, outside[0].place.path, outside[0]) if outside else None

    def describe(self, clues: Sequence[Clue[Refusal]], scene: Scene) -> Finding:
        need, refusal = clues[0].need, clues[0].proof
        name, user = short(refusal.place.path), need.file or refusal.place.path
        evidence = [
            *needed_by(clues),
            Evidence("found at", f"{refusal.place.path}, which is {refusal.detail}", refusal.place.path),
        ]
        if need.file:
            evidence.append(Evidence("found through", route(refusal.place)))
        fixes = (
            advice(f"if users are meant to supply it, allow it with --external {name}"),
            repair(
                f"ship {name} itself in the package, and link {short(user)} with "
                f"{run_path_words(user, os.path.dirname(user))}"
            ),
        )
        who = f"{short(user)} gets {name} only from" if need.file else f"{name} is a link to somewhere"
        return Finding(self.code, f"{who} outside the package", user, ALL_FAIL, (), tuple(evidence), fixes)
