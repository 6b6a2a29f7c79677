"""The ways in: bytes, text or an exception."""

from __future__ import annotations

from linkdiag.messages.complaint import Transcript


def read_bytes(data: bytes, name: str) -> Transcript:
    raise NotImplementedError


def read_text(text: str, name: str = "the text") -> Transcript:
    raise NotImplementedError


def read_exception(error: BaseException) -> Transcript:
    raise NotImplementedError
