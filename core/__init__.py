"""What the Creator, the Publisher, the sheet and the alerts stand on."""
