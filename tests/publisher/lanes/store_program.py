"""A `command` lane for a store that is one JSON file. `faults` in it says what a verb does wrong, call by call."""

import json
import os
import sys
import time
from pathlib import Path

verb, request = sys.argv[-1], json.load(sys.stdin)
store = json.loads(Path("store.json").read_bytes())
fault = (store["faults"].get(verb) or [{}]).pop(0)
key, items = request.get("key"), store["items"]
store["asked"].append([verb, request])
store["environment"] = [name for name in os.environ if name.endswith("_SECRET")]

if verb == "submit" and fault.get("acts", not fault):
    store["submits"].append(key)
    items[key] = store["verdict"]
Path("store.json").write_bytes(json.dumps(store).encode())

draft = {"id": f"book-{key}", "url": f"https://store.example.test/book-{key}"}
answers = {
    "account": {"account": store["account"]},
    "inspect": {"state": items.get(key, store["unseen"]), "detail": store["detail"], **draft},
}
time.sleep(fault.get("hangs", 0))
print("Opening the store...")
print(fault.get("says", json.dumps(answers.get(verb, draft))))
sys.exit(fault.get("exits", 0))
