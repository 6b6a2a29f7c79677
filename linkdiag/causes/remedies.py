"""Workarounds that several causes offer."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.phrases import short
from linkdiag.causes.scene import Scene
from linkdiag.evidence.side_effects import harmless_to_preload, harmless_to_search_first
from linkdiag.evidence.survey import is_sanitizer
from linkdiag.formats.elf.file import ElfFile
from linkdiag.loader.admission import objection
from linkdiag.loader.loaded import Loaded
from linkdiag.model.actions import AddLink, Preload, SearchFirst
from linkdiag.model.fixes import Fix, workaround
from linkdiag.model.needs import Place, SymbolNeed
from linkdiag.model.wording import listing

_MOST_NEIGHBOURS = 40


def load_first(scene: Scene, path: str, *, restart: bool = False, at_startup: bool = False) -> Fix:
    at_startup = at_startup or is_sanitizer(path) or _needs_its_user(scene, path)
    text = f"load {path} first, with LD_PRELOAD" + ("" if at_startup else " or RTLD_GLOBAL")
    lacking = [need.name for need in scene.process.fork().dlopen(path).failures if not at_startup]
    if lacking:
        text += f", once it can load itself: it lacks {listing(map(os.path.basename, lacking))}"
    return workaround(
        text, Preload(path, at_startup), exportable=harmless_to_preload(scene.process, path), restart=restart
    )


def _needs_its_user(scene: Scene, path: str) -> bool:
    """Of two libraries that need each other, ctypes can open neither first, since it binds at once."""
    process = scene.process.fork()
    users = [process.at(need.file) for need in scene.needs[:1]]
    lacking = [need.name for need in process.unmet(process.dlopen(path)) if isinstance(need, SymbolNeed)]
    return any(user and user.file.dynamic.symbols.definitions(lacking) for user in users)


def use_copy(
    scene: Scene,
    name: str,
    path: str,
    *,
    instead_of: Place | None = None,
    restart: bool = False,
    beside: Sequence[str] = (),
) -> list[Fix]:
    """Make the loader take the file at `path` for the library `name`, and those named `beside` it too."""
    file = scene.files.find(path)
    if not isinstance(file, ElfFile) or "/" in name:
        return []
    reusable = file.dynamic.soname == name and scene.runtime.libc == "glibc" and not beside
    # Only a library that is loaded already can get ahead of RPATH, or of another preload.
    if instead_of and instead_of.found_by in ("rpath", "preload", "given", "path") and scene.runtime.libc == "glibc":
        return [load_first(scene, path, restart=restart)] if reusable else []

    folder = os.path.dirname(path)
    if os.path.basename(path) != name or (":" in folder and not beside):
        alone = Loaded(file, name, Place(path, "given"), None)
        folders = tuple(place.path for place in scene.process.search.run_path(alone))
        text = f"add the missing link {name} to {path}, which has that SONAME"
        if short(path) == name:
            text = f"reach {path} through a link, since no search path can hold a colon"
        return [workaround(text, AddLink(path, name, folders), restart=restart)]

    # Putting a system folder first would override everything else on the user's path.
    harmless = not scene.survey.rings.is_system(folder) and harmless_to_search_first(scene.process, folder)
    text = f"make the loader take {listing([name, *beside])} from {folder} first (LD_LIBRARY_PATH)"
    after = _needed_from_its_folder(scene, path)
    by_path = reusable and all(_answers_to_its_name(scene, each) for each in after)
    search = workaround(text, SearchFirst(path, by_path, tuple(beside), after), exportable=harmless, restart=restart)
    return [search] if harmless or not reusable or after else [load_first(scene, path, restart=restart), search]


def _needed_from_its_folder(scene: Scene, path: str) -> tuple[str, ...]:
    """The neighbours that a library needs and would not find by itself, each after those that it needs."""
    folder, ordered, seen = os.path.dirname(path), [], {path}

    def visit(library: str) -> None:
        for need in scene.process.fork().dlopen(library).failures:
            neighbour = os.path.join(folder, need.name)
            if neighbour not in seen and len(seen) < _MOST_NEIGHBOURS and need.name in scene.files.entries(folder):
                seen.add(neighbour)
                visit(neighbour)
                ordered.append(neighbour)

    visit(path)
    return tuple(ordered)


def _answers_to_its_name(scene: Scene, path: str) -> bool:
    file = scene.files.find(path)
    return isinstance(file, ElfFile) and not objection(file, scene.runtime) and file.dynamic.soname == short(path)
