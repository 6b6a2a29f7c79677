"""The cell of `linkdiag snippet swift`, in the real REPL, whose process has an empty environment."""

import json
import re

import pytest

from linkdiag.commands.snippet import snippet

pytestmark = pytest.mark.swift

COLAB_ERROR = """error: Couldn't lookup symbols:
  static (extension in x10_training_loop):TensorFlow.Device.trainingDevices.getter : Swift.Array<TensorFlow.Device>"""
ODD_NAME = """it's "$HOME" `touch made` \\"""
STATE = """
func state() -> String {
  var lines: Set<String> = []
  let line = UnsafeMutablePointer<CChar>.allocate(capacity: 8192)
  let maps = fopen("/proc/self/maps", "r")!
  while fgets(line, 8192, maps) != nil { if let path = strchr(line, 47) { lines.insert(String(cString: path)) } }
  fclose(maps)
  return "\\(lines.sorted()) \\((0..<64).filter { fcntl($0, F_GETFD) >= 0 }) \\(waitpid(-1, nil, WNOHANG))"
}
"""


def call(*texts):
    return f"linkdiag({', '.join(map(json.dumps, texts))})"


def run(swift, cells):
    """What each named cell printed, in one session that began with linkdiag's cell."""
    marked = "".join(f'print("== {name}")\n{cell}\n' for name, cell in cells.items())
    swift.main(f"{snippet('swift')}\n{marked}")
    pieces = re.split(r"^== (\w+)\s*$", swift.repl().text, flags=re.MULTILINE)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


@pytest.fixture(scope="module")
def swift(new_swift):
    swift = new_swift()
    swift.x10("archive-only")
    return swift


@pytest.fixture(scope="module")
def said(swift):
    cells = {
        "failure": "import TensorFlow\nimport x10_training_loop\nprint(Device.trainingDevices.count)",
        "before": f"{STATE}print(state())",
        "error": call(COLAB_ERROR),
        "symbol": call("Device.trainingDevices"),
        "demangled": call(COLAB_ERROR.splitlines()[1]),
        "mangled": call("$s10TensorFlow6DeviceVMa"),
        "options": call("x10_device_count", "-I", "lib", "-L", "lib"),
        "odd": call(ODD_NAME),
        "odd_option": call("malloc", "-L", ODD_NAME),
        "long": f'linkdiag(String(repeating: "a line of some log\\n", count: 20000) + {json.dumps(COLAB_ERROR)})',
        "other": call("error: cannot find 'x' in scope"),
        "empty": call(""),
        "after": "print(state())",
    }
    return run(swift, cells)


@pytest.mark.parametrize("cell", ["error", "symbol", "demangled", "long"])
def test_it_names_the_cause_without_being_told_a_path(said, cell):
    assert "error[static-only]" in said[cell]
    assert "libx10_training_loop.a" in said[cell]


def test_it_sees_the_libraries_that_the_repl_loaded(said):
    assert "libTensorFlow.so: exported" in said["mangled"]


def test_options_are_passed_on(said):
    assert "libCX10.a" in said["options"]


def test_no_shell_reads_the_text_or_the_options(said, swift):
    assert ODD_NAME in said["odd"]
    assert ODD_NAME in said["odd_option"]
    assert not (swift.path / "made").exists()


def test_what_is_no_symbol_and_no_linkage_error(said):
    assert "note[not-linkage]" in said["other"]
    assert "give a symbol" in said["empty"]


def test_it_leaves_no_library_file_or_child_in_the_process(said):
    assert "libTensorFlow.so" in said["before"]
    assert "Foundation" not in said["before"]
    assert said["after"].strip() == said["before"].strip()
