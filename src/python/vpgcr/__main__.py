"""The `vpgcr` command, which hands the process over to the compiled program."""

import os
import signal
import sys
from pathlib import Path

from . import _core


def main() -> None:
    program = Path(_core.__file__).parent / "bin" / "vpgcr"
    if not program.exists():
        sys.exit("vpgcr: this package was built without the program (VPGCR_BUILD_CLI=OFF)")
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, ["vpgcr", *sys.argv[1:]])


if __name__ == "__main__":
    main()
