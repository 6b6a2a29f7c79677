"""Tries `import lldb` as a user's script or the Jupyter kernel would."""

from __future__ import annotations

import os

from linkdiag.live import child
from linkdiag.live.lldb.installations import Installation

# Python makes an empty package of any folder, so the import alone proves nothing.
_IMPORT = """
import sys
sys.path[:1] = sys.argv[1:]
import lldb
if not hasattr(lldb, "SBDebugger"):
    sys.exit("it gives an empty package")
print(lldb.__file__)
"""


def import_error(lldb: Installation, timeout: float, *, with_path: bool = False) -> str | None:
    """Why its Python cannot import its package: as things are, or with the package's folder on the path."""
    assert lldb.python
    assert lldb.package
    folders = lldb.python_path if with_path else ()
    ended = child.run([lldb.python, "-B", "-c", _IMPORT, *folders], timeout=timeout)
    if ended.status != 0:
        return ended.stderr.strip().rpartition("\n")[2] or f"Python {ended.how}"
    imported = ended.stdout.strip().rpartition("\n")[2]
    if os.path.realpath(imported) != os.path.realpath(os.path.join(lldb.package, "__init__.py")):
        return f"it gives another LLDB's package, {os.path.dirname(imported)}"
    return None
