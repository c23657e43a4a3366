"""The command `shardsmith` as `shardsmith.run` starts it: in a process group of its own, which ends with the caller.

The caller holds our standard input open and writes nothing, so its end means that the caller is gone.
"""

import os
import signal
import threading

from shardsmith.cli import main


def _interrupt_at_end_of(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(0, signal.SIGINT)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A caller that ignores it would pass that on to us.
    threading.Thread(target=_interrupt_at_end_of, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    main()
