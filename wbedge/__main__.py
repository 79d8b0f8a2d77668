from wbedge.cli.main import main

main()
