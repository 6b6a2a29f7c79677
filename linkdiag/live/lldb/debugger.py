"""The one interface to LLDB: a plan goes in, and an observation comes out."""

from __future__ import annotations

from linkdiag.live.lldb.records import Evaluation, Loading, Lookup, Mishap, Observation, Plan

__all__ = ["Evaluation", "Loading", "Lookup", "Mishap", "Observation", "Plan", "observe"]


def observe(plan: Plan, lldb: str | None = None) -> Observation:
    raise NotImplementedError
