from docbarge.cli.main import main

main()
