from driftloc.cli.main import main

main()
