"""Follows `import M` to its code as the REPL and script mode would, and sets a scene for each thing that fails."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from linkdiag.causes.scene import Scene
from linkdiag.evidence.module_code import code_of, is_absorbed
from linkdiag.evidence.rings import Hints
from linkdiag.evidence.survey import library_stem
from linkdiag.loader.context import Machine
from linkdiag.loader.swift_files import BINARY, FoundModule, targets_cpu
from linkdiag.loader.swift_names import RUNTIME_LIBRARY
from linkdiag.loader.swift_session import Attempt, Session, Setup
from linkdiag.loader.swift_toolchain import toolchain_at, toolchain_on_path
from linkdiag.model.modes import Mode, Verdict, verdict
from linkdiag.model.needs import LibraryNeed, Place, SymbolNeed, refused
from linkdiag.names.demangle import language
from linkdiag.names.query import Spelling


class SwiftScenes:
    def __init__(self, machine: Machine, hints: Hints, link: Sequence[str]) -> None:
        self._machine, self._files = machine, machine.files
        homes = (*hints.paths, *hints.include_dirs, *hints.link_dirs, *hints.search, *(machine.mapped or ()))
        toolchain = next(filter(None, (toolchain_at(self._files, path) for path in homes)), None)
        if machine.mapped and not (hints.include_dirs and hints.link_dirs):
            # A running REPL does not show its options, but its libraries lie in its -L folders, beside their modules.
            system = set(map(self._files.real, machine.runtime.default_folders))
            folders = tuple(
                dict.fromkeys(
                    each for each in map(os.path.dirname, machine.mapped) if self._files.real(each) not in system
                )
            )
            hints = hints._replace(
                include_dirs=hints.include_dirs or hints.link_dirs or folders, link_dirs=hints.link_dirs or folders
            )
        self._hints = hints
        self._setup = Setup(
            toolchain or toolchain_on_path(self._files), hints.include_dirs, hints.link_dirs, tuple(link)
        )

    @cached_property
    def repl(self) -> Session:
        return Session(self._machine, self._setup, "repl")

    @cached_property
    def _script(self) -> Session:
        return Session(Machine(self._files, self._machine.environment), self._setup, "jit")

    def of_import(self, name: str) -> list[Scene]:
        found = self.repl.index.find(name)
        return self.of_module(found) if found else []

    def of_failed_import(self, name: str) -> list[Scene]:
        """What makes `import` itself fail: a module that is absent, damaged or foreign, or one that it imports."""
        index = self.repl.index
        found = index.find(name)
        if damage := index.damaged.get(name):
            return [self.of_refusal(damage.path or name, "damaged", str(damage))]
        if found is None:
            users = filter(None, map(index.find, self.users_modules()))
            importer = next((each for each in users if any(name == one.name for one in each.module.imports)), None)
            return [self._of_absent(name, importer)] if self._hints.include_dirs or self._setup.toolchain else []
        if not targets_cpu(found.module, self._machine.runtime.target.cpu):
            return [self.of_refusal(found.path, "platform", f"built for {found.module.target}")]
        return self.of_absent_imports(found)

    def of_absent_imports(self, found: FoundModule) -> list[Scene]:
        """Without a toolchain, a module may be one of its own, unless its library lies with the user's."""
        shipped = {library_stem(name) for folder in self._hints.link_dirs for name in self._files.entries(folder)}
        return [
            self._of_absent(name, importer)
            for name, importer in self.repl.index.absent_imports(found).items()
            if self._setup.toolchain or (f"lib{name}".lower() in shipped and not RUNTIME_LIBRARY.match(f"lib{name}."))
        ]

    def _of_absent(self, name: str, importer: FoundModule | None) -> Scene:
        searched = tuple(Place(folder, "given") for folder in self.repl.index.folders)
        need = LibraryNeed(name + BINARY, importer.path if importer else None, searched)
        return Scene(self.repl.process, [need], self._hints, session=self.repl)

    def of_refusal(self, path: str, obstacle: Literal["damaged", "platform"], detail: str) -> Scene:
        return Scene(self._machine.start(), [refused(path, obstacle, detail)], self._hints)

    def of_module(self, found: FoundModule) -> list[Scene]:
        """Everything that would fail for someone who imports the module and uses it."""
        attempts = self.repl.import_module(found)
        scenes = [scene for attempt in attempts if (scene := self._of_attempt(self.repl, attempt, found))]
        if not found.module.link_names and found.module.form != "module map":
            scene = self._lookup_scene(self.repl, found.path)
            needs = [SymbolNeed(name, None, mode="repl") for name in code_of(scene.survey, found.module.name)]
            scene.needs = scene.survey.unmet_lookups(needs)
            scenes.append(scene)
        return scenes

    def of_lookups(self, needs: Sequence[SymbolNeed], imports: Sequence[str]) -> list[Scene]:
        """A lookup that failed is put down to the load that failed in silence before it, if there was one."""
        session = self._script if needs[0].mode == "jit" else self.repl
        bare = self._lookup_scene(session)
        needs = bare.survey.mangled(needs)
        # The 2020 wording and the mangled name tell which module extends a type. Swift 6 leaves that out.
        owners = [module for need in needs for module in Spelling(need.name).modules]
        if not imports and not all(language(need.name) == "swift" for need in needs):
            imports = self.users_modules()
        for name in dict.fromkeys((*imports, *reversed(owners))):
            session.import_module(name)

        rest = self._lookup_scene(session)
        needs = rest.survey.mangled(needs)
        unmet, scenes = [need for need in needs if not rest.survey.answers(need)], []
        for attempt in session.attempts.values():
            symptoms = [need for need in unmet if _would_have_met(attempt, need, rest)]
            if symptoms and (scene := self._of_attempt(session, attempt, attempt.module, symptoms)):
                scenes.append(scene)
                unmet = [need for need in unmet if need not in symptoms]
        rest.needs = unmet
        # With these options the library would load, so the session that failed was started without them.
        bare.needs = [need for need in needs if rest.survey.answers(need) and not bare.survey.answers(need)]
        bare.doubtful = self._machine.mapped is None
        return [*scenes, rest, bare]

    def users_modules(self) -> list[str]:
        """What a paste that shows no imports may have imported."""
        folders = [folder for folder in self._hints.include_dirs if "/lib/swift/linux" not in folder]
        names = (name for folder in folders for name in self._files.entries(folder) if name.endswith(".swiftmodule"))
        return [*(name.partition(".")[0] for name in names), *self.repl.index.c_modules.names_in(folders)]

    def _lookup_scene(self, session: Session, *paths: str) -> Scene:
        hints = self._hints._replace(
            paths=(*self._hints.paths, *paths, *self._hints.link_dirs, *self._hints.include_dirs)
        )
        return Scene(session.process, (), hints, session=session)

    def _of_attempt(
        self, session: Session, attempt: Attempt, imported: FoundModule | None, symptoms: Sequence[SymbolNeed] = ()
    ) -> Scene | None:
        needs = session.unmet(attempt)
        hints = self._hints._replace(paths=(*self._hints.paths, *([attempt.module.path] if attempt.module else [])))
        if not needs or (
            not symptoms and attempt.path is None and is_absorbed(self._lookup_scene(session).survey, attempt.link_name)
        ):
            return None
        verdicts = dict(self._verdicts(attempt, imported))
        return Scene(attempt.process, needs, hints, session=session, symptoms=symptoms, verdicts=verdicts)

    def _verdicts(self, attempt: Attempt, imported: FoundModule | None) -> Iterator[tuple[Mode, Verdict]]:
        """The three modes look for libraries in different ways, so each is asked."""
        if imported is None:
            return
        for session in (self.repl, self._script):
            session.import_module(imported)
            same = session.attempts.get(attempt.link_name)
            works = same is not None and not session.unmet(same)
            yield session.mode, verdict(works)
        # A program, like a script, gets the -L folders for every library, through its own link.
        if attempt.load.failed and works:
            yield "compiled", "ok"


def _would_have_met(attempt: Attempt, need: SymbolNeed, scene: Scene) -> bool:
    """Whether the symbol is that module's, or lies in a file that the attempt stood for."""
    if attempt.module and Spelling(need.name).modules[:1] == (attempt.module.module.name,):
        return True
    stems = {f"lib{attempt.link_name}", *(library_stem(os.path.basename(each.path)) for each in attempt.load.new)}
    homes = (library_stem(os.path.basename(each.path)) for each in scene.survey.within(need.name))
    return not {stem.lower() for stem in stems}.isdisjoint(homes)
