"""Reads a report through its JSON form, which is the published contract."""

from __future__ import annotations

import functools
import importlib.resources
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema


@functools.cache
def _validator() -> Any:
    schema = json.loads(importlib.resources.files("linkdiag").joinpath("report.schema.json").read_text("utf-8"))
    return jsonschema.validators.validator_for(schema)(schema)


def assert_valid(report: dict[str, Any]) -> None:
    """What holds for every report: the schema, and the promises that a schema cannot state."""
    _validator().validate(report)
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    assert report["ok"] == (not errors)
    assert all(error["fixes"] for error in errors), "every error has a fix"


@dataclass(frozen=True)
class Found:
    """The facts of one finding."""

    data: dict[str, Any]

    @property
    def code(self) -> str:
        return str(self.data["code"])

    @property
    def confidence(self) -> str:
        return str(self.data["confidence"])

    @property
    def file(self) -> Path:
        return Path(self.data["file"])

    @property
    def modes(self) -> dict[str, str]:
        return dict(self.data["modes"])

    @property
    def symbols(self) -> list[str]:
        return sorted(symbol["name"] for symbol in self.data["symbols"])

    @property
    def demangled(self) -> list[str]:
        return sorted(symbol["demangled"] for symbol in self.data["symbols"])

    @property
    def files(self) -> set[Path]:
        """The files that the evidence points to, with symlinks resolved."""
        return {Path(item["file"]).resolve() for item in self.data["evidence"] if item.get("file")}

    @property
    def members(self) -> set[tuple[str, str]]:
        """(archive name, member) for each archive member in the evidence."""
        return {(Path(item["file"]).name, item["member"]) for item in self.data["evidence"] if item.get("member")}

    @property
    def told(self) -> str:
        """The message and the evidence."""
        evidence = [str(value) for item in self.data["evidence"] for value in item.values() if value]
        return "\n".join([self.data["message"], *evidence])

    @property
    def repair(self) -> str:
        return self._advice("repair")

    @property
    def workaround(self) -> str:
        return self._advice("workaround")

    @property
    def advice(self) -> str:
        return f"{self.workaround}\n{self.repair}"

    @property
    def shells(self) -> list[str]:
        return [fix["shell"] for fix in self.data["fixes"] if fix.get("shell")]

    @property
    def shell(self) -> str:
        """The first fix that can be pasted."""
        assert self.shells, f"no fix has a shell command: {self.data['fixes']}"
        return self.shells[0]

    def _advice(self, kind: str) -> str:
        fixes = [fix for fix in self.data["fixes"] if fix["kind"] == kind]
        return "\n".join(f"{fix['text']} {fix.get('shell') or ''}" for fix in fixes)


def findings(report: Any, severity: str = "error") -> list[Found]:
    return [Found(finding) for finding in report.to_dict()["findings"] if finding["severity"] == severity]


def sole(report: Any, code: str, severity: str = "error") -> Found:
    """The one finding of this severity, which must have this code. A warning must come with no error."""
    found = findings(report, severity)
    assert [finding.code for finding in found] == [code], str(report)
    assert report.ok == (severity != "error"), str(report)
    return found[0]


def assert_healthy(report: Any) -> None:
    assert not findings(report, "error") + findings(report, "warning"), str(report)


def modes(*, ok: str = "") -> dict[str, str]:
    """The verdicts of a defect that fails in all modes but those named: `modes(ok="compiled repl")`."""
    return {mode: "ok" if mode in ok.split() else "fails" for mode in ("compiled", "dlopen", "jit", "repl")}


def libraries(report: Any) -> dict[str, dict[str, Any]]:
    """The rows of a `tree`, by name, in load order."""
    return {library["name"]: library for library in report.to_dict()["libraries"]}


def assert_tree_matches(report: Any, loaded: list[Path], within: Path) -> None:
    """The libraries below `within` are the ones that the real loader loaded, in its order."""
    paths = [Path(row["path"]).resolve() for row in report.to_dict()["libraries"] if row["path"]]
    real = [path for path in loaded if path.is_relative_to(within)]
    assert real, "the comparison would be empty"
    assert [path for path in paths if path.is_relative_to(within)] == real, str(report)
