"""What a person asks of sheetcast, or about a row. The bot and the command line both come here."""
