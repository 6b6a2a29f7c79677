"""The toolchain's own modules and names: no false alarm, and no symbol that cannot be found again."""

import pytest
from support import findings

import linkdiag
from linkdiag.names.demangle import session
from linkdiag.names.query import Spelling

pytestmark = pytest.mark.swift


def exports(swift, library):
    listing = swift.tool("nm", "-DP", "--defined-only", library)
    return [line.split()[0] for line in listing.splitlines() if line.startswith("$s")]


def witnesses(swift, finding):
    """A symbol that the finding puts out of reach: one that it names, or else one of the library that cannot load."""
    return finding.symbols[:1] or (exports(swift, finding.file)[:1] if finding.file.suffix == ".so" else [])


def repl_fails(swift, module, symbols):
    """Whether the import fails, or, as a failed load is silent, the lookup of a symbol after it."""
    lookups = "".join(f'@_silgen_name("{name}") func probe{i}(); _ = [probe{i}]; ' for i, name in enumerate(symbols))
    swift.main(f'import {module}\n{lookups}print("value", 1)\n')
    run = swift.repl()
    return run.verdict == "fails" or "error:" in run.text


def test_the_judge_tells_a_working_module_from_a_broken_one(new_swift):
    swift = new_swift()
    swift.module("Kit", "public func kit() {}")
    assert not repl_fails(swift, "Kit", ["$s3Kit3kityyF"])
    (swift.lib / "libKit.so").unlink()
    assert repl_fails(swift, "Kit", ["$s3Kit3kityyF"])


def test_no_module_gets_an_error_unless_the_repl_fails_on_it(new_swift):
    swift = new_swift()
    modules = sorted(swift.runtime_folder.glob("*.swiftmodule"))
    assert {"Swift", "Foundation", "Glibc"} <= {module.stem for module in modules}

    false_alarms = []
    for module in modules:
        report = linkdiag.check(module)
        symbols = [name for finding in findings(report) for name in witnesses(swift, finding)]
        if not report.ok and not repl_fails(swift, module.stem, symbols):
            false_alarms.append(str(report))

    assert not false_alarms, "\n".join(false_alarms)


@pytest.mark.parametrize("library", ["libswiftCore.so", "libswift_Concurrency.so", "libFoundation.so"])
@pytest.mark.parametrize("flags", [(), ("--no-sugar",)], ids=["sugar", "plain"])
def test_symbols_are_found_as_swift_demangle_prints_them(library, flags, new_swift):
    swift = new_swift()
    names = exports(swift, swift.runtime_folder / library)
    names = names[:: len(names) // 1000 + 1]
    printed = swift.tool("swift", "demangle", "--compact", *flags, *names).splitlines()

    with session():
        lost = [
            query
            for name, query in zip(names, map(Spelling, printed), strict=True)
            if query.matching([name]) != [name] or not any(fragment in name for fragment in query.fragments)
        ]

    assert len(names) > 100
    assert lost == []
