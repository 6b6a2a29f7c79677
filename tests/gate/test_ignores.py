"""What each form of ignore leaves out."""

import pytest

from linkdiag.gate.gate import Gate
from linkdiag.model.errors import Error
from linkdiag.model.findings import Finding, SymbolName
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.report import Report

RUN, INDEX = "_ZN3xla3RunEii", "_ZN1VixEi"
SYMBOLS = (SymbolName("x10_seed", "x10_seed"), SymbolName(RUN, "xla::Run(int, int)"))
EVERYTHING = {"x10_seed", RUN, INDEX, "library-not-found"}


def judged(world, *ignore, config=""):
    package = world / "x10_dist/tc.tar.gz"
    findings = (
        Finding("static-only", "m", f"{package}!usr/lib/libx10.so", ALL_FAIL, SYMBOLS),
        Finding("undefined", "m", None, ALL_FAIL, (SymbolName(INDEX, "V::operator[](int)"),)),
        Finding("library-not-found", "m", f"{package}!usr/bin/swift-build", ALL_FAIL),
    )
    return Gate(config=config, ignore=ignore).judge(Report("check", findings), [str(package)])


def left_out(report):
    names = [[symbol.name for symbol in finding.symbols] or [finding.code] for finding in report.findings]
    return EVERYTHING.difference(*names)


@pytest.mark.parametrize(
    ("ignore", "expected"),
    [
        ("static-only", {"x10_seed", RUN}),
        ("code=undefined", {INDEX}),
        ("libx10.so", {"x10_seed", RUN}),
        ("libx10*", {"x10_seed", RUN}),
        ("x10.so", set()),
        ("lib[!y]10.so", {"x10_seed", RUN}),
        ("bin/", {"library-not-found"}),
        ("usr/*/swift-*", {"library-not-found"}),
        ("path=swift-build", {"library-not-found"}),
        ("./x10_dist/tc.tar.gz!usr/bin", {"library-not-found"}),
        ("x10_dist/", EVERYTHING - {INDEX}),
        ("world/", set()),
        ("path=*world*", set()),
        ("x10_*", {"x10_seed"}),
        ("symbol=*", EVERYTHING - {"library-not-found"}),
        ("_ZN3xla*", {RUN}),
        ("xla::Run", {RUN}),
        ("xla::Ru", set()),
        ("xla::Run(int, int)", {RUN}),
        ("V::operator[]", {INDEX}),
        ("operator==", set()),
        ("static-only,symbol=xla::Run(int, int), path=usr/lib", {RUN}),
        ("undefined,symbol=x10_*", set()),
        ("static-only,path=bin/", set()),
    ],
)
def test_what_is_left_out(world, ignore, expected):
    assert left_out(judged(world, ignore)) == expected


def test_a_finding_goes_with_its_last_symbol(world):
    partly = judged(world, "x10_seed")
    assert (partly.gate.ignored, partly.findings[0].message) == (0, "m (1 symbol ignored)")
    assert judged(world, "x10_seed", "xla::*").gate.ignored == 1


def test_a_path_in_the_settings_starts_at_their_folder(world):
    world.write("ci/a.cfg", "[linkdiag]\nignore = ../x10_dist/*/bin")
    assert left_out(judged(world, config="ci/a.cfg")) == {"library-not-found"}
    assert left_out(judged(world, f"{world.path}/*/bin")) == {"library-not-found"}


@pytest.mark.parametrize(
    ("ignore", "said"),
    [
        ("statik-only", "did you mean static-only?"),
        ("static_only", "did you mean static-only?"),
        ("undefned", "did you mean undefined?"),
        ("code=shadow", "did you mean shadowed?"),
        ("swift-build", "path=swift-build"),
        ("sym=f", "did you mean symbol=?"),
        ("undefined,shadowed", "one code at a time"),
        ("undefined:libx10.so", "one code at a time"),
        ("path=a,path=b", "of its own"),
        ("path=", "give a code"),
        ("", "give a code"),
    ],
)
def test_a_slip_is_refused(ignore, said):
    with pytest.raises(Error) as raised:
        Gate(config="", ignore=[ignore])
    assert said in str(raised.value)
