"""Fixtures for the tests that use a real Swift toolchain."""

from __future__ import annotations

from collections.abc import Callable

import pytest
from support import Swift


@pytest.fixture(scope="session")
def new_swift(tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Swift]:
    """Makes a folder that is alone in its parent, so that the search for evidence meets no other test's files."""
    return lambda: Swift(tmp_path_factory.mktemp("swift").resolve() / "x10", tmp_path_factory.mktemp("scratch"))
