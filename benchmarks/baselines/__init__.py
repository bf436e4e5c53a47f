"""What people run today. Nothing here imports sheetcast."""
