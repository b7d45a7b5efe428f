from freightfeed.cli.main import main

main()
