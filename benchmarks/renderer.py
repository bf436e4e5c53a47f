"""The renderer of both sides. `renderer.py CLIP MEBIBYTES` copies the clip, padded with a box that players skip."""

import json
import sys

if __name__ == "__main__":
    job, padding = json.load(sys.stdin), int(sys.argv[2])
    label = job["topic"].encode()
    with open(sys.argv[1], "rb") as clip, open(job["output"], "wb") as output:  # noqa: PTH123 - pathlib is slow to import
        output.write(clip.read() + (8 + len(label) + (padding << 20)).to_bytes(4) + b"skip" + label)
        for _ in range(padding):
            output.write(bytes(1 << 20))
