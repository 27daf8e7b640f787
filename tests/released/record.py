"""Adds what is new to `surface.json`: `python -m tests.released.record`.

It never removes or changes a recorded fact. It lists any that do not hold, and then exits with 1.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from tests.released.files import read_json
from tests.released.surface import commands, outputs, python, routes, settings, worker_api
from tests.released.surface.facts import extended, losses

RECORD = Path(__file__).with_name("surface.json")
PARTS = {
    "commands": commands.observe,
    "outputs": outputs.observe,
    "python": python.observe,
    "routes": routes.observe,
    "settings": settings.observe,
    "worker_api": worker_api.observe,
}


def render(record):
    """JSON with one fact a line, sorted."""
    parts = []
    for part, facts in sorted(record.items()):
        lines = (f"    {json.dumps(name)}: {json.dumps(facts[name])}" for name in sorted(facts))
        parts.append(f'  "{part}": {{\n' + ",\n".join(lines) + "\n  }")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main():
    os.environ.pop("CROWDTALLY_DATABASE_URL", None)
    record, lost = read_json(RECORD), []
    for part, observe in PARTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            now, recorded = observe(Path(scratch)), record.get(part, {})
        lost += losses(now, recorded)
        record[part] = extended(recorded, now)
        print(f"{part}: {len(record[part]) - len(recorded)} new facts")
    RECORD.write_text(render(record), encoding="utf-8")
    return "\n".join(lost) or 0


if __name__ == "__main__":
    sys.exit(main())
