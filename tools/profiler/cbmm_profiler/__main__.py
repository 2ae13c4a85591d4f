# SPDX-License-Identifier: GPL-2.0
"""Entry point. The cbmm command runs this file with a verb, and its own path in $CBMM."""

import importlib
import signal
import sys
from pathlib import Path

VERB_MODULES = {
    "record": "record.verb",
    "reduce": "sweep.reduce",
    "import": "importer",
    "plot": "plot",
}


def main(arguments: list[str]) -> int:
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    from cbmm_profiler.messages import ProfilerError

    if not arguments or arguments[0] not in VERB_MODULES:
        print(f"Usage: cbmm {'|'.join(VERB_MODULES)} [ARGUMENT]...", file=sys.stderr)
        return 2
    verb = importlib.import_module(f"cbmm_profiler.{VERB_MODULES[arguments[0]]}")
    try:
        return int(verb.main(arguments[1:]))
    except ProfilerError as error:
        print(error, file=sys.stderr)
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        print(f"cbmm: {subject}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
