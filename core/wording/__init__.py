"""Every sentence that an editor reads. Each is in the sheet's own headers and status words, and says what to do."""
