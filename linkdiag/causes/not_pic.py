from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.cause import Cause
from linkdiag.causes.phrases import link_name, objected, short
from linkdiag.model.findings import Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.needs import Objection


class NotPic(Cause[None]):
    code = "not-pic"
    summary = "An object was compiled for a fixed address, and cannot go into a shared library or a PIE."
    manual = """
        The linker says "recompile with -fPIC" or "-fPIE". A shared library may be loaded at any address, so all of its
        code must be position independent, the members that it takes from static archives included. Archives are often
        built without that.

        Rebuild the object or archive with `-fPIC`, or link with the shared build of that library. A program, and only a
        program, can be linked with `-no-pie` instead.
    """

    def of_objections(self, objections: Sequence[Objection]) -> Finding | None:
        first = objections[0]
        if first.reason != "not-pic":
            return None
        name = short(first.file) if first.file else "an object"
        target = link_name(name.partition("(")[0]) if ".a(" in name else "TARGET"
        fixes = (
            advice("use a shared build of that code, if there is one; a program can be linked with -no-pie"),
            repair(
                f"compile {name} with -fPIC (CMake: set_target_properties({target} PROPERTIES "
                "POSITION_INDEPENDENT_CODE ON))"
            ),
        )
        message = f"{name} was compiled without -fPIC, so it cannot go into a shared library or a PIE"
        return objected(self.code, message, objections, fixes)
