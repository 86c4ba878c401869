"""The `sparsa` command, which hands over to the compiled program."""

import os
import signal
import sys


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "sparsa"), ["sparsa", *sys.argv[1:]])


if __name__ == "__main__":
    main()
