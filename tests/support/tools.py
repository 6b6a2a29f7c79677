"""What the tests need from the machine. A developer may lack some of it; CI may not."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest


def missing(what: str) -> NoReturn:
    """Skips the test, or fails it when CI=true, where a skip would hide that nothing was tested."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must provide {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def need(*names: str) -> str:
    """The path of the first of these programs that is installed."""
    folders = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])
    for name in names:
        if found := shutil.which(name, path=folders):
            return found
    missing(" or ".join(names))


def need_path(path: str | Path) -> Path:
    """A file or folder that a system package provides."""
    if not Path(path).exists():
        missing(str(path))
    return Path(path)
