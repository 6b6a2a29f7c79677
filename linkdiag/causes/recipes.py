"""The recipe that would reproduce the failure in a scene."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from linkdiag.causes.scene import Scene
from linkdiag.model.needs import ExtensionNeed, LibraryNeed, Need, SymbolNeed
from linkdiag.model.recipes import Recipe

_ONLY_IN_DLOPEN = ("static-tls", "exec-stack", "sanitizer", "no-dlopen")


def recipe_for(needs: Sequence[Need], scene: Scene) -> Recipe | None:
    """None for what cannot be run here: a link, another machine's files, a name from an earlier cell."""
    first, process = needs[0], scene.process
    mode = first.mode if isinstance(first, SymbolNeed) else None
    if scene.files.sysroot or mode == "compiled" or (isinstance(first, LibraryNeed) and first.by_linker):
        return None
    lookups = tuple(need.name for need in needs if isinstance(need, SymbolNeed) and need.file is None)
    base = Recipe("python", tuple(process.environment.variables().items()), symbols=lookups[:50])
    if scene.session:
        return _in_swift(base, needs, scene)

    opened = {each.group[0]: None for each in process.loaded if not each.at_startup and each.group}
    libraries = [(root.path, root in process.global_scope) for root in opened]
    if isinstance(first, LibraryNeed) and first.file is None and not first.ignorable:
        libraries.append((first.name, False))
    host = process.program.path if process.program else None
    recipe = base._replace(host=host, libraries=tuple(libraries))
    if mode == "repl":
        return recipe._replace(way="lldb", host=None if host and not os.path.exists(host) else host)
    if isinstance(first, ExtensionNeed):
        return recipe._replace(modules=(first.module,)) if scene.importing else None
    late = isinstance(first, LibraryNeed) and any(each.obstacle in _ONLY_IN_DLOPEN for each in first.refusals)
    if scene.in_python or (
        (host is None or lookups or late) and process.runtime.libc == "glibc" and not scene.subject_is_program
    ):
        return recipe._replace(
            host=host if scene.in_python else sys.executable,
            loader=None if scene.in_python else process.runtime.loader_path,
        )
    return recipe._replace(way="loader", loader=process.runtime.loader_path)


def _in_swift(base: Recipe, needs: Sequence[Need], scene: Scene) -> Recipe | None:
    session = scene.session
    if session is None or session.setup.toolchain is None:
        return None
    from linkdiag.loader.swift_autolink import REPL_IMPORTS

    setup = session.setup
    # What a library imports is found by name too, once it is in the global scope.
    symbols = [need.name for need in (*scene.symptoms, *needs) if isinstance(need, SymbolNeed)]
    attempt = next(
        (each for each in session.attempts.values() if each.process is scene.process and each.load.failed), None
    )
    imported = [name for name in session.imported if name not in REPL_IMPORTS and session.index.find(name)]
    imported += [
        need.name.partition(".")[0] for need in needs if isinstance(need, LibraryNeed) and ".swiftmodule" in need.name
    ]
    return base._replace(
        way="swift" if session.mode == "repl" else "script",
        host=os.path.join(setup.toolchain.root, "bin") if setup.toolchain else None,
        modules=tuple(dict.fromkeys(imported)),
        symbols=tuple(symbols[:50]),
        expected=(f"lib{attempt.link_name}.so",) if attempt and not symbols else (),
        link_dirs=setup.link_dirs,
        include_dirs=setup.include_dirs,
        link=setup.link,
    )
