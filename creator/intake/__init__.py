"""Taking in what the sources find. An item is recorded in the ledger first, and then gets its row, once."""
