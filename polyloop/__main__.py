from polyloop.cli.main import main

main()
