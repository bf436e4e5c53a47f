"""The sheet that editors share with us: reading it, and mirroring the ledger into it."""
