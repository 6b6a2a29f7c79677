"""Checks every library, program and Swift module in a folder or a package, and reports each defect once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from linkdiag.causes.allowances import despite_its_company, with_allowance
from linkdiag.causes.duplicate_definition import duplicate_definition
from linkdiag.causes.engine import diagnose, review
from linkdiag.causes.scene import Scene
from linkdiag.causes.static_only import archives_without_libraries
from linkdiag.evidence.duplicates import shared_state
from linkdiag.evidence.rings import Hints
from linkdiag.evidence.survey import is_sanitizer
from linkdiag.formats.elf.file import ElfFile
from linkdiag.inquiries.trees import Tree
from linkdiag.loader.company import Company, looks_like_plugin
from linkdiag.loader.confinement import Confinement
from linkdiag.loader.context import Outcome
from linkdiag.loader.linkable import is_program, link_needs
from linkdiag.loader.swift_toolchain import is_stock_module
from linkdiag.model.findings import Finding
from linkdiag.model.needs import LibraryNeed, Need, refused
from linkdiag.model.progress import each_of
from linkdiag.model.sections import FileSummary


class TreeCheck:
    def __init__(
        self, tree: Tree, hints: Hints, link: Sequence[str], external: Sequence[str], homes: Sequence[str]
    ) -> None:
        """`homes` are the other places that the user named, on which the tree may draw."""
        self._tree, self._machine, self._contents, self._link = tree, tree.machine, tree.contents, link
        self._hints = hints._replace(search=(tree.root, *hints.search), paths=())
        package = tree.package
        links = [(os.path.join(tree.root, link), target) for link, target in package.links_out] if package else []
        declared = package.declared if package else ()
        self._confinement = Confinement(
            tree.machine.files,
            [tree.root, *homes],
            external,
            declared,
            links,
            is_package=bool(package),
            bounded=package.bounded if package else (),
            needed=tree.contents.needed_names if package and package.bounded else (),
            ships_swift=any(path.endswith("/libswiftCore.so") for path in tree.contents.loadable),
        )
        self._reported: set[Need] = set()

    def findings(self) -> list[Finding]:
        package = self._tree.package
        if package and package.damage:  # whatever else is missing may be missing for that reason
            return self._of_file(package.path, package.damage)
        company = Company(self._machine, self._contents.loadable)
        # Of two findings on one defect the first stays, and a module's knows how each mode of Swift fares.
        found = [*self._of_modules(), *self._of_loadable(company), *self._of_links(company), *self._of_archives()]
        libraries = {
            path: file
            for path, file in self._contents.loadable.items()
            if isinstance(file, ElfFile) and not is_program(file) and not company.alone[path].refuses(path)
        }
        found += map(duplicate_definition, shared_state(self._machine.files, libraries, self._contents.archives))
        return found

    def _of_file(self, path: str, damage: str) -> list[Finding]:
        return diagnose(Scene(self._machine.start(), [refused(path, "damaged", damage)], self._hints))

    def _scene(self, outcome: Outcome, needs: Sequence[Need], path: str | None = None) -> Scene:
        return Scene(outcome.process, needs, self._hints._replace(paths=(path,) if path else ()), path)

    def _of_loadable(self, company: Company) -> Iterator[Finding]:
        # A library that thirty files miss is one finding, set in the scene of the first.
        first_to_miss: dict[str, str] = {}
        missing: dict[str, tuple[Outcome, list[Need]]] = {}
        for path in each_of("checking", list(self._contents.loadable)):
            if is_sanitizer(path):  # it is made to be there when a process starts, never to be opened
                continue
            outcome, excused, is_plugin = company.verdict(path)
            others = []
            for need in self._fresh(outcome.needs):
                if isinstance(need, LibraryNeed):
                    first = first_to_miss.setdefault(need.refusals[-1].place.path if need.refusals else need.name, path)
                    missing.setdefault(first, (outcome, []))[1].append(need)
                else:
                    others.append(need)
            yield from self._diagnosed(self._scene(outcome, others, path))
            if excused and excused.needs and not looks_like_plugin(path):
                alone = self._diagnosed(self._scene(excused, excused.needs, path))
                yield from despite_its_company(alone, is_plugin=is_plugin)
            if not outcome.refuses(path):
                yield from review(
                    path,
                    self._contents.loadable[path],
                    self._scene(outcome, [*outcome.needs, *(excused.needs if excused else ())], path),
                )
        for path, (outcome, needs) in missing.items():
            yield from self._diagnosed(self._scene(outcome, sorted(needs, key=lambda need: need.file is None), path))

    def _fresh(self, needs: Sequence[Need]) -> Iterator[Need]:
        """The needs that nobody has reported, and that the package is to blame for."""
        libraries = [need for need in needs if isinstance(need, LibraryNeed) and not need.refusals]
        allowed = [
            need
            for need in libraries
            if self._confinement.allows(need.name, [each.path for each in need.searched if each.owner])
        ]
        # A dependency that was recognised by one of its libraries may well bring the others.
        trusting = {
            need.file
            for need in allowed
            if self._tree.package
            and self._tree.package.kind == "wheel"
            and not self._confinement.is_external(need.name)
        }
        for need in needs:
            key = need._replace(searched=()) if isinstance(need, LibraryNeed) else need
            if need in allowed or key in self._reported or (need in libraries and need.file in trusting):
                continue
            self._reported.add(key)
            yield self._confinement.through_a_link(need) if isinstance(need, LibraryNeed) else need

    def _diagnosed(self, scene: Scene) -> list[Finding]:
        if not scene.needs:
            return []
        is_wheel = self._tree.package is not None and self._tree.package.kind == "wheel"
        return [with_allowance(finding, scene, self._confinement, is_wheel=is_wheel) for finding in diagnose(scene)]

    def _of_links(self, company: Company) -> Iterator[Finding]:
        process = self._machine.start()
        escapes = {
            need: None for outcome in company.alone.values() for need in self._confinement.escapes(outcome.process)
        }
        needed = {need.name for need in self._reported if isinstance(need, LibraryNeed)}
        links = [need for need in self._confinement.stray_links(process) if need.name not in needed]
        for finding in diagnose(Scene(process, [*escapes, *links], self._hints)):
            yield finding if self._tree.package else replace(finding, severity="warning")
        for path in self._contents.broken_links:
            name = os.path.basename(path)
            if (
                name not in needed
                and not self._confinement.allows(name)
                and not (self._tree.package and self._tree.package.kind == "deb")
            ):
                damage = f"a broken link to {os.readlink(path)}" if os.path.islink(path) else "not readable"
                yield from (replace(finding, severity="warning") for finding in self._of_file(path, damage))

    def _of_archives(self) -> Iterator[Finding]:
        sound = {}
        for path, archive in each_of("archives", list(self._contents.archives.items())):
            if needs := link_needs(path, archive, thorough=False):
                yield from diagnose(Scene(self._machine.start(), needs, self._hints))
            else:
                sound[path] = archive
        yield from archives_without_libraries(sound, self._contents.loadable)

    def _of_modules(self) -> Iterator[Finding]:
        for path in each_of("modules", self._contents.modules):
            from linkdiag.inquiries.module import check_module  # most trees hold no Swift

            findings = check_module(self._machine, path, self._hints_for_module(path), self._link)[1]
            # A cross toolchain carries modules for its targets.
            yield from (each for each in findings if each.code != "wrong-platform" or each.file != path)

    def _hints_for_module(self, path: str) -> Hints:
        """Outside a toolchain's runtime, users point the REPL at the package's folders themselves."""
        if is_stock_module(self._machine.files, path):
            return self._hints
        contents = self._contents
        libraries = tuple(dict.fromkeys((os.path.dirname(path), *contents.library_folders)))
        modules = dict.fromkeys(map(os.path.dirname, contents.modules))
        return self._hints._replace(
            link_dirs=self._hints.link_dirs or libraries, include_dirs=(*self._hints.include_dirs, *modules)
        )

    def summaries(self, findings: Sequence[Finding]) -> list[FileSummary]:
        failing = {finding.file for finding in findings if finding.severity == "error"}
        kinds = {
            **{path: "program" if is_program(file) else "library" for path, file in self._contents.loadable.items()},
            **dict.fromkeys(self._contents.archives, "archive"),
            **dict.fromkeys(self._contents.modules, "Swift module"),
        }
        return [FileSummary(path, kind, path not in failing) for path, kind in sorted(kinds.items())]
