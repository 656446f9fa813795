"""Leave descendants that are hard to find, then wait for some seconds.

Every process keeps this command line, by which the test knows it, and ends by
itself within a minute.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from pathlib import Path


def detach(keep_output: bool) -> None:
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    os.setsid()
    if not keep_output:
        os.closerange(0, 3)
    if os.fork() == 0:
        time.sleep(60)
    os._exit(0)


def main() -> None:
    marker, seconds = sys.argv[1], float(sys.argv[2])
    for sig in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(sig, signal.SIG_IGN)
    detach(keep_output=False)
    detach(keep_output="keep-output" in sys.argv)
    for folder in (os.environ["HOME"], os.environ["TMPDIR"], "."):
        Path(folder, marker).write_text(marker)
    time.sleep(seconds)
    print("finished")


if __name__ == "__main__":
    main()
