"""The plain script's first half. `create LIMIT` claims and renders that many topics."""

import json
import subprocess
import sys

from benchmarks.baselines.sheet import SETTINGS, open_topics, row_of

if __name__ == "__main__":
    topics = open_topics()
    waiting = [record for record in topics.get_all_records() if record["status"] == "unused"]
    for record in waiting[: int(sys.argv[1])]:
        row = row_of(topics, record["row_id"])
        topics.update([["claimed"]], f"C{row}")
        job = {"topic": record["topic"], "output": f"{record['row_id']}.mp4"}
        subprocess.run(SETTINGS["renderer"], input=json.dumps(job), text=True, check=True)
        topics.update([["rendered"]], f"C{row}")
