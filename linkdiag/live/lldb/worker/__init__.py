"""Runs in LLDB's own Python, as the top-level package `worker`: the standard library only, and Python 3.8."""
