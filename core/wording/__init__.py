"""The sentences that editors read, in the sheet's own headers and status words. Adapters word their own failures."""
