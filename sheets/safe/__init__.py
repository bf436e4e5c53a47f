"""Reading and writing the sheet safely while people move its rows."""
