"""The conversation of `init --google`, which leads from a sheet's address to settings that are ready to run.

Start at steps.py. Only the answers are saved. Every run goes through all the steps from the first, and a question whose
saved answer still passes its check is not asked. So there is no progress to record, and any answer can be changed.
"""

ANSWERS_FILE = ".init.json"
"""The file with the answers of a conversation that has not ended."""
WENT_LIVE = "went-live"
"""The name of the answer which shows that the settings are the conversation's own."""
