"""`--verify` in Swift: what it calls verified is pasted, as shell text or as a cell, and the real REPL then works."""

import subprocess

import pytest

import linkdiag

pytestmark = pytest.mark.swift


def first_fix(report):
    (finding,) = [each for each in report.findings if each.severity == "error"]
    assert finding.fixes[0].verified, str(report)
    return finding.fixes


def test_from_the_colab_error_to_working_cells(new_swift):
    swift = new_swift()
    swift.x10("archive-only")
    failure, before = swift.repl(), sorted(swift.lib.iterdir())
    fix = first_fix(linkdiag.explain(failure.text, include_dirs=swift.lib, link_dirs=swift.lib, verify=True))[0]
    assert (sorted(swift.lib.iterdir()), bool(fix.cell), fix.restart) == (before, True, False)

    subprocess.run(["sh", "-c", fix.shell], check=True)
    assert (failure.verdict, swift.repl().verdict) == ("fails", "ok")
    assert subprocess.run(["sh", "-c", fix.shell]).returncode != 0, "it must not overwrite what is there"


@pytest.mark.parametrize("variant", ["no-link-name", "no-run-path", "cx10-left-out"])
def test_a_cell_cures_the_session(new_swift, variant):
    swift = new_swift()
    swift.x10(variant)
    fixes = first_fix(linkdiag.check(swift.lib / "x10_training_loop.swiftmodule", verify=True))
    cell = next(fix.cell for fix in fixes if fix.verified and fix.cell)

    *imports, use = (swift.path / "main.swift").read_text().strip().split("\n")
    swift.main("\n".join([*imports, cell, use, ""]))
    assert swift.repl().verdict == "ok"
