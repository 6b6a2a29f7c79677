"""The `linkdiag` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from linkdiag.cli.arguments import parse
from linkdiag.model.errors import Error

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    from linkdiag.render.output import complain, deliver, require_writable
    from linkdiag.render.progress import progress_shown

    try:
        invocation = parse(sys.argv[1:] if arguments is None else arguments)
        require_writable(invocation.output)
        with progress_shown():
            report = invocation.run()
        deliver(report, invocation.format, invocation.output, everything=invocation.everything)
    except Error as error:
        complain(str(error))
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("LINKDIAG_TRACEBACK"):
            raise
        # Status 1 would tell a CI job that the files are at fault.
        complain(f"internal error: {error!r}; please report it, with the output under LINKDIAG_TRACEBACK=1")
        return 2
    return 0 if report.ok else 1
