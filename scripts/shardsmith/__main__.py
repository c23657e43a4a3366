"""`python -m shardsmith` is the command `shardsmith`, for an environment whose programs are not on the PATH."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # This is the working directory, whose files must not stand in for our libraries.

    from shardsmith.cli import main

    main()
