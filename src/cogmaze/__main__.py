from cogmaze.cli import main

main()
