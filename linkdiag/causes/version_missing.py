from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import link_name, named, names_of, needed_by, route, seen_in, short, subject_of
from linkdiag.causes.scene import Scene
from linkdiag.evidence.changes import Requirement
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.rings import Ring
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import SymbolNeed, VersionNeed
from linkdiag.model.wording import listing
from linkdiag.names.versions import in_version_order, version_key


class Gap(NamedTuple):
    provider: str
    version: str | None
    other: Definition | None = None  # the same symbol, under a version that does not do


class VersionMissing(Cause[Gap]):
    code = "version-missing"
    summary = "No copy of the library has the symbol version that is needed."
    gives = ("version",)
    manual = """
        The loader says "version `GLIBC_2.38' not found". The file was built against a newer release of the library than
        the one installed, and a binary runs only where its libraries are at least as new as at the build. The finding
        lists the symbols that brought the requirement in, and the newest version on offer.

        Install a newer release of that library, or a build made for an older system. glibc itself cannot be swapped
        with `LD_LIBRARY_PATH`. The repair is to build on the oldest system that must run the result.
    """

    def for_version(self, need: VersionNeed, scene: Scene) -> Clue[Gap] | None:
        return Clue(need, need.provider, Gap(need.provider, need.version)) if need.provider else None

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Gap] | None:
        if ring != Ring.LOADED or scene.providers(need, ring):
            return None
        for each in scene.survey.definitions(need.name, ring):
            library = scene.process.at(each.path)
            # A library that was never meant to supply it merely shares the name.
            if each.is_library_export and library and (need.library is None or need.library in library.names):
                return Clue(need, each.path, Gap(each.path, need.version, each))
        return None

    def describe(self, clues: Sequence[Clue[Gap]], scene: Scene) -> Finding:
        path, requester, names = clues[0].proof.provider, clues[0].need.file, names_of(clues)
        provider = scene.process.at(path)
        wanted = in_version_order(clue.proof.version for clue in clues if clue.proof.version)
        offered = in_version_order(provider.file.dynamic.versions.values() if provider else ())
        evidence = needed_by(clues)
        evidence.append(
            Evidence("provider", path + (f", found through {route(provider.place)}" if provider else ""), path)
        )
        if all(clue.proof.other for clue in clues):
            message = f"{short(path)} has {subject_of(names)}, but not in a version that {short(requester)} can use"
            evidence.append(Evidence("asked for", listing(wanted) or "the default version, and there is none"))
            for other in [clue.proof.other for clue in clues if clue.proof.other][:4]:
                evidence += seen_in("defined in", [other], f" as {other.symbol.name}@{other.symbol.version}")
        else:
            newest = _newest_of_each_family(offered, wanted)
            has = f"goes only as far as {listing(newest)}" if newest else "does not have it"
            message = f"{short(requester)} needs version {listing(reversed(wanted), 2)} of {short(path)}, which {has}"
            evidence.append(
                Evidence("offers", listing(dict.fromkeys([*newest, *reversed(offered)])) or "no symbol versions")
            )
        fixes = _fixes(requester, path, wanted) if wanted else _for_a_retired_symbol(path)
        return Finding(self.code, message, requester, ALL_FAIL, named(names), tuple(evidence), fixes)


def newly_required(requirement: Requirement, before: str) -> Finding:
    """The verdicts are for a system that was just new enough before."""
    user, provider = requirement.file, "libc.so.6" if requirement.version.startswith("GLIBC_") else "libstdc++.so.6"
    message = f"{short(user)} now needs {requirement.version}; before, nothing needed more than {before}"
    evidence = (Evidence("needed by", user, user), Evidence("fails on", f"systems that go only as far as {before}"))
    return Finding(
        VersionMissing.code,
        message,
        user,
        ALL_FAIL,
        named(requirement.symbols),
        evidence,
        _fixes(user, provider, [requirement.version]),
    )


def _newest_of_each_family(offered: Sequence[str], wanted: Sequence[str]) -> list[str]:
    newest = {version_key(version)[0]: version for version in offered}
    return [
        newest[family]
        for family, numbers in dict(map(version_key, wanted)).items()
        if family in newest and version_key(newest[family])[1] < numbers
    ]


def _for_a_retired_symbol(provider: str) -> tuple[Fix, ...]:
    return (
        advice(f"{short(provider)} keeps it only for old binaries: use what replaced it, or an older release"),
        repair(
            "name the old version with .symver in the source, or build with an older --sysroot (CMake: CMAKE_SYSROOT)"
        ),
    )


def _fixes(requester: str | None, provider: str, wanted: Sequence[str]) -> tuple[Fix, ...]:
    user, newest = short(requester), wanted[-1]
    if newest.startswith("GLIBC_"):
        now = f"use a build of {user} for an older glibc, or a newer system or container; glibc cannot be swapped alone"
    else:
        now = f"install a release of {short(provider)} that has {newest}, or a build of {user} for the one installed"
    build = f"build {user} against the oldest {short(provider)} that it must run with: --sysroot (CMake: CMAKE_SYSROOT)"
    if newest.startswith(("GLIBCXX_", "CXXABI_")):
        build += (
            f", or link with -static-libstdc++ (CMake: target_link_options({link_name(user)} PRIVATE "
            "-static-libstdc++))"
        )
    return advice(now), repair(build)
