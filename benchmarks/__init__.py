"""sheetcast beside what it replaces, on the fakes. Run `python -m benchmarks --help`."""
