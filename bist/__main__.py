"""`python -m bist` is the command `bist`."""

from bist.cli.tools import main

if __name__ == "__main__":
    main()
