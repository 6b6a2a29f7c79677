"""Names the pip or conda packages behind a finding's files, since those are what a user can reinstall."""

from __future__ import annotations

import re
from dataclasses import replace

from linkdiag.causes.scene import Scene
from linkdiag.evidence.owners import Owner, Owners
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing

_CURED_BY_REINSTALLING = ("bad-file", "wrong-platform", "python-mismatch", "library-not-found")
_SKEW = ("abi-mismatch", "undefined", "version-missing", "shadowed", "not-exported", "never-emitted")


def with_packages(finding: Finding, scene: Scene) -> Finding:
    owners = scene.once(_owners)
    files: dict[Owner, list[str]] = {}
    for path in dict.fromkeys((finding.file, *(fact.file for fact in finding.evidence))):
        # What lies there came from apt, and pip must not replace it.
        if path and "/usr/lib/python3/dist-packages/" not in path and (owner := owners.of(path)):
            files.setdefault(owner, []).append(path.rpartition("/")[2])
    if not files:
        return finding
    evidence = [
        Evidence("package", f"{_named(owner)} ({owner.manager}) owns {listing(names)}")
        for owner, names in files.items()
    ]
    first, *others = files
    evidence += [
        Evidence("requirement:", f"{_named(first)} asks for {requirement}, and {other.version} is installed")
        for other in others
        for requirement in first.requires
        if _normal(re.split(r"[^\w.-]", requirement)[0]) == _normal(other.name)
    ]
    fixes = list(finding.fixes)
    place = next((n for n, fix in enumerate(fixes) if fix._action is None), len(fixes))
    if finding.code in _SKEW and others:
        together = " ".join(quote(owner.name) for owner in files)
        command = f"conda update {together}" if first.manager == "conda" else f"pip install --upgrade {together}"
        fixes.insert(
            place, advice(f"install releases of {listing(owner.name for owner in files)} that go together: {command}")
        )
    elif finding.code in _CURED_BY_REINSTALLING:
        culprit = [first, *others][-1 if finding.code in ("bad-file", "wrong-platform") else 0]
        command = f"{culprit.manager} install --force-reinstall {quote(f'{culprit.name}=={culprit.version}')}"
        fixes.insert(place, advice(f"reinstall {culprit.name}, in case its files are incomplete: {command}"))
    return replace(finding, evidence=(*finding.evidence, *evidence), fixes=tuple(fixes))


def _owners(scene: Scene) -> Owners:
    return Owners(scene.files)


def _named(owner: Owner) -> str:
    return f"{owner.name} {owner.version}"


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
