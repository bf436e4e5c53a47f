"""Where the rows are kept: a Google Sheet or a CSV file, behind one interface."""
