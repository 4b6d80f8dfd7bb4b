"""`python -m tiebeam` runs the command line."""

from tiebeam.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
