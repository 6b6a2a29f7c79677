"""The commands, as the command line offers them."""

from __future__ import annotations

from typing import NamedTuple

from linkdiag.cli.options import EVIDENCE, HIDDEN, LOADER, Option, option


class Subcommand(NamedTuple):
    function: str  # its module in commands/ and its name there, imported only when it runs
    question: str
    operands: tuple[Option, ...]
    options: tuple[Option, ...]
    examples: tuple[str, ...]


SUBCOMMANDS = {
    "check": Subcommand(
        "check.check",
        "Will these load and bind, in every mode?",
        (option("paths", nargs="+", metavar="PATH", help="a library, program, archive or object"),),
        (*LOADER, *EVIDENCE, HIDDEN),
        (
            "check libx10.so",
            "check libx10.so --hidden",
            "check plugin.so --host ./editor",
            "check libx10.so --sysroot /usr/aarch64-linux-gnu --format json",
        ),
    ),
    "tree": Subcommand(
        "tree.tree",
        "Which libraries would be loaded, from where, and why from there?",
        (option("path", metavar="PATH", help="a library or program"),),
        (*LOADER, *EVIDENCE),
        ("tree libx10.so", "tree ./app --library-path /opt/cuda/lib64"),
    ),
    "rules": Subcommand(
        "rules.rules",
        "What does this code mean?",
        (option("code", nargs="?", default=None, metavar="CODE", help="a finding's code; without one, list them all"),),
        (),
        ("rules", "rules static-only"),
    ),
}
