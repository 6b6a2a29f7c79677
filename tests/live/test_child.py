"""A command's end is reported, and nothing that it started outlives it."""

import os
import signal
from pathlib import Path

import pytest

from linkdiag.live.child import run


def shell(script, timeout=60, **options):
    return run(["sh", "-c", script], timeout=timeout, **options)


def is_running(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except OSError:
        return False


def test_streams_environment_and_folder(tmp_path):
    ended = shell('cat; echo "$A" >&2; pwd; exit 3', stdin=b"in\n", env={"A": "a"}, cwd=str(tmp_path))
    assert (ended.stdout, ended.stderr) == (f"in\n{tmp_path.resolve()}\n", "a\n")
    assert ended.how == "exited with status 3"


def test_a_signal_is_named():
    assert shell("kill -SEGV $$").how == "was killed by SIGSEGV"


def test_long_input_need_not_be_read():
    assert shell("true", stdin=bytes(1 << 22)).status == 0


def test_a_flood_loses_its_middle():
    ended = shell("echo first; head -c 20000000 /dev/zero; echo last")
    assert ended.stdout.startswith("first")
    assert ended.stdout.endswith("last\n")
    assert len(ended.stdout) < 3_000_000


def test_an_orphan_in_its_own_session_neither_hangs_it_nor_survives():
    ended = shell("setsid sh -c 'sleep 600 & echo $!'")
    assert ended.status == 0
    assert not is_running(ended.stdout)


def test_a_timeout_keeps_the_output_and_ends_every_descendant():
    ended = shell("env -i setsid sleep 600 & echo $!; wait", timeout=1)
    assert (ended.status, ended.timed_out, ended.how) == (None, True, "did not finish in 1 s")
    assert not is_running(ended.stdout)


def test_ctrl_c_ends_every_descendant(tmp_path):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            shell(f"read go; setsid sleep 600 & echo $! >pid; kill -INT {os.getpid()}; wait", cwd=str(tmp_path))
    finally:
        signal.signal(signal.SIGINT, before)
    assert not is_running((tmp_path / "pid").read_text())
