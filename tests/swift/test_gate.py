"""The gate on Swift packages."""

import tarfile

import pytest
from support import findings, sole

import linkdiag

pytestmark = pytest.mark.swift


def packed(swift, variant):
    swift.x10(variant)
    package = swift.scratch / f"{variant}.tar.xz"
    with tarfile.open(package, "w:xz", preset=0) as tar:
        tar.add(swift.lib, arcname="x10/lib")
    return package


def test_the_gate_and_the_diff_catch_what_the_repl_fails_on(new_swift):
    healthy, static, nameless = (packed(new_swift(), each) for each in ("healthy", "archive-only", "no-link-name"))
    assert findings(linkdiag.check(healthy, require="Device.trainingDevices", require_module="x10_training_loop")) == []
    assert "x10_training_loop.swiftmodule" in str(sole(linkdiag.check(static), "static-only").file)
    assert {found.code for found in findings(linkdiag.diff(healthy, static))} == {"static-only"}
    assert sole(linkdiag.diff(healthy, nameless), "not-loaded")
