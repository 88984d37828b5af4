"""Running the command line as `python -m cogmaze`."""

from cogmaze.cli import main

main()
