from mazebench.cli.main import main

main()
