"""A `command` lane for a store that is one JSON file. `faults` in it says what a verb does wrong, call by call."""

import json
import os
import sys
import time
from pathlib import Path


def run(folder, verb, request):
    """Do what the verb asks, and return what to print and the exit code."""
    file = folder / "store.json"
    store = json.loads(file.read_bytes())
    fault = (store["faults"].get(verb) or [{}]).pop(0)
    key, items = request.get("key"), store["items"]
    store["asked"].append([verb, request])
    store["environment"] = [name for name in os.environ if name.endswith("_SECRET")]

    if verb == "submit" and fault.get("acts", not fault):
        store["submits"].append(key)
        items[key] = store["verdict"]
    file.write_bytes(json.dumps(store).encode())

    draft = {"id": f"book-{key}", "url": f"https://store.example.test/book-{key}"}
    answers = {
        "account": {"account": store["account"]},
        "inspect": {"state": items.get(key, store["unseen"]), "detail": store["detail"], **draft},
    }
    if "hangs" in fault:
        time.sleep(fault["hangs"])
    answer = fault.get("says", json.dumps(answers.get(verb, draft)))
    return f"Opening the store...\n{answer}\n", fault.get("exits", 0)


if __name__ == "__main__":
    printed, code = run(Path(), sys.argv[-1], json.load(sys.stdin))
    sys.stdout.write(printed)
    sys.exit(code)
