"""The names by which the Swift runtime is known when there is no toolchain to ask."""

import re

RUNTIME_LIBRARY = re.compile(r"lib(swift[A-Z_]|_?Foundation|dispatch\.|BlocksRuntime\.)")
RUNTIME_SYMBOL = re.compile(
    r"_?(swift_|swift[A-Z]|dispatch_|Block_)|\$[sS]([^\d]|\d+_?(Foundation|Dispatch|Concurrency))"
)
