from sheetcast.cli import main

main()
