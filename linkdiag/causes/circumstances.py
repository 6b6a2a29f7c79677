"""Fits a cause's finding to the circumstances in which its need arose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linkdiag.causes.phrases import named
from linkdiag.causes.recipes import recipe_for
from linkdiag.causes.scene import Scene
from linkdiag.model.findings import Evidence, Finding, noted
from linkdiag.model.fixes import advice, for_swift_repl
from linkdiag.model.modes import ALL_OK, Modes
from linkdiag.model.needs import LibraryNeed, Need, SymbolNeed
from linkdiag.model.wording import clipped
from linkdiag.names.demangle import language


def in_context(finding: Finding, needs: Sequence[Need], scene: Scene) -> Finding:
    need, finding = needs[0], replace(finding, _recipe=recipe_for(needs, scene))
    if isinstance(need, LibraryNeed) and need.ignorable:
        reaction = "warns, and goes on" if scene.runtime.libc == "glibc" else "silently goes on"
        message = f"{finding.message}; the loader {reaction} without this preload"
        finding = replace(finding, message=message, severity="warning", modes=ALL_OK)
    elif scene.subject_is_program:
        fixes = tuple(replace(fix, cell=None, restart=False) for fix in finding.fixes)
        finding = replace(finding, modes=Modes("fails", "unknown", "unknown", "unknown"), fixes=fixes)
    elif isinstance(need, SymbolNeed) and scene.subject_may_be_plugin and "--host" not in str(finding.fixes):
        hint = advice(
            "if this is a plugin, name the program that loads it with --host PROGRAM: it may supply the symbol"
        )
        finding = replace(finding, fixes=(*finding.fixes, hint))
    if scene.doubtful and finding.confidence == "high":
        finding = replace(finding, confidence="medium")
    if scene.verdicts:
        finding = replace(finding, modes=finding.modes.but(scene.verdicts))
    if scene.symptoms:
        finding = _with_symptoms(finding, scene)
    if scene.in_python:
        from linkdiag.causes.packages import with_packages

        finding = with_packages(finding, scene)
    if _is_for_swift_repl(need, scene):
        finding = replace(finding, fixes=tuple(map(for_swift_repl, finding.fixes)))
    return for_this_machine(finding, scene)


def _is_for_swift_repl(need: Need, scene: Scene) -> bool:
    if scene.session:
        return scene.session.mode == "repl"
    return isinstance(need, SymbolNeed) and not (need.file or need.mode) and language(need.name) == "swift"


def _with_symptoms(finding: Finding, scene: Scene) -> Finding:
    """The user will look for the symbol in their error, although the cause lies behind it."""
    seen = named(need.name for need in scene.symptoms)
    origins = dict.fromkeys(need.origin for need in scene.symptoms if need.origin)
    evidence = [Evidence("failed in", origin) for origin in origins]
    if finding.file and ".so" in finding.file and scene.session:
        evidence.append(Evidence("in silence:", "the import tried to load its library, failed, and said nothing"))
    return replace(
        finding, symbols=tuple(dict.fromkeys((*finding.symbols, *seen))), evidence=(*evidence, *finding.evidence)
    )


def for_this_machine(finding: Finding, scene: Scene) -> Finding:
    """A sysroot's files run somewhere else, where this machine's paths mean nothing."""
    if not scene.files.sysroot:
        return finding
    return replace(finding, fixes=tuple(replace(fix, shell=None, cell=None, _action=None) for fix in finding.fixes))


def raised_as(finding: Finding, exception: str, *, fell_back: bool) -> Finding:
    """A package raised this while it handled the loader's error. If it tried another module, either may be at fault."""
    if not fell_back:
        return noted(finding, Evidence("raised as", clipped(exception, 200)))
    fact = Evidence("raised as", f"{clipped(exception, 200)}, when the package fell back on another module")
    return replace(noted(finding, fact), confidence="medium")


def raised_later(finding: Finding, exception: str) -> Finding:
    fact = Evidence("raised as", f"{clipped(exception, 200)}, after the package had caught the loader's error")
    return replace(noted(finding, fact), confidence="medium")


def for_a_running_kernel(finding: Finding) -> Finding:
    """A shell's variables do not reach it, so where a cell will do, the cell is the fix."""
    fixes = (replace(fix, shell=None) if fix.cell and not fix.restart else fix for fix in finding.fixes)
    return replace(finding, fixes=tuple(fixes))
