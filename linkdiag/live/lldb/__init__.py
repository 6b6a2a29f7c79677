"""A real LLDB, in a child process. `debugger.py` is the interface."""
