from gtfsrules.cli import main

main()
