"""However a valid input is damaged, the result is a report or a refusal that names it."""

import pytest
from damage_bench import Bench
from damage_targets import ROLES, TARGETS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

EDGES = [b"\0", b"\xff", b"\x01", b"\x7f", bytes(8), b"\xff" * 4, b"\xff" * 8, b"\0\0\0\x80"]
TOKENS = [b"\n", b'"', b"(", b")", b"<", b"{", b"}", b"[" * 2000, b"9" * 5000, b"\\u0000", b"\\ud800", b"/../", b"null"]
PATCHES = st.sampled_from(EDGES) | st.sampled_from(TOKENS) | st.binary(min_size=1, max_size=4)
EDITS = st.sampled_from(["overwrite"] * 6 + ["insert", "remove", "truncate"])


@st.composite
def damaged(draw, seeds):
    data = bytearray(seeds[draw(st.integers(0, len(seeds) - 1))])
    # Hypothesis favours small numbers, which would spend most edits on the magic number.
    chance = draw(st.randoms(use_true_random=True))
    for edit, patch in draw(st.lists(st.tuples(EDITS, PATCHES), min_size=1, max_size=5)):
        at = chance.randrange(min(len(data), chance.choice([1024, len(data)])) + 1)
        end = {"insert": at, "truncate": len(data)}.get(edit, at + len(patch))
        data[at:end] = patch if edit in ("overwrite", "insert") else b""
    return bytes(data)


@pytest.mark.parametrize("name", TARGETS)
def test_damage(name, tmp_path, monkeypatch):
    target, bench = TARGETS[name], Bench(tmp_path.resolve())
    monkeypatch.chdir(bench.root)
    seeds = target.seeds(bench.world)
    for role in range(ROLES):
        target.attempt(bench, seeds[0], role)

    @settings(
        max_examples=200 if name.endswith("-tables") else 25,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(damaged(seeds), st.integers(0, ROLES - 1))
    def survives(data, role):
        target.attempt(bench, data, role)

    survives()
