"""The program `covey`, as a wheel installs it and as `python -m covey` runs it."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python has changed what these do. The program sets its own handlers where it wants them.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_program([b"covey", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
