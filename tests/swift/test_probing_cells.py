"""`probe --language swift`, in the real REPL."""

import json

import pytest
from support import assert_valid, findings, sole

import linkdiag

pytestmark = pytest.mark.swift

CELLS = ["import TensorFlow", "import x10_training_loop", "Device.trainingDevices.count"]


def probe(swift, **options):
    report = linkdiag.probe(language="swift", include_dirs=swift.lib, link_dirs=swift.lib, **options)
    assert_valid(report.to_dict())
    assert str(report).strip()
    return report


def ways(report):
    return {row["way"]: row["ok"] for row in report.to_dict()["ways"]}


@pytest.mark.parametrize(
    ("variant", "code"),
    [("no-link-name", "not-loaded"), ("no-run-path", "library-not-found"), ("cx10-left-out", "static-only")],
)
def test_each_defect_gets_its_cause(new_swift, variant, code):
    swift = new_swift()
    swift.x10(variant)
    assert sole(probe(swift, expressions=CELLS), code)


def test_a_silent_failure_is_brought_out_before_any_use(new_swift):
    swift = new_swift()
    swift.x10("no-run-path")
    report = probe(swift, expressions=CELLS[1:2])
    assert report.ok
    assert any("libTensorFlow.so" in (load["error"] or "") for load in report.to_dict()["loads"])
    assert [found.code for found in findings(report, "warning")] == ["library-not-found"]


def test_a_notebook_compared_four_ways(new_swift):
    swift = new_swift()
    swift.x10("archive-only")
    sources = ['%include "EnableIPythonDisplay.swift"', *CELLS[:2], f"print({CELLS[2]})"]
    cells = [{"cell_type": "code", "execution_count": n, "source": text} for n, text in enumerate(sources, 1)]
    notebook = swift.scratch / "colab.ipynb"
    notebook.write_text(json.dumps({"cells": cells, "metadata": {"kernelspec": {"name": "swift"}}}))

    report = probe(swift, notebook=notebook, compare=True, link="CX10")
    assert ways(report) == {"cells": False, "joined": False, "script": False, "compiled": True}
    assert "cell 4" in sole(report, "static-only").told


def test_code_that_fails_only_when_it_is_split(new_swift):
    report = probe(
        new_swift(),
        expressions=["func answer() -> Int { twice(21) }", "func twice(_ n: Int) -> Int { 2 * n }"],
        compare=True,
    )
    assert ways(report) == {"cells": False, "joined": True, "script": True, "compiled": True}
    assert "split" in sole(report, "not-linkage").told
