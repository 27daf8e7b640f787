"""What a model's worker keeps between runs, in a folder that only this user can read.

Each fact is a file of its own, written whole, so threads need no lock and a kill spoils nothing.
"""

import json
import secrets
from dataclasses import astuple
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from crowdtally import files, notices
from crowdtally.errors import InputError
from crowdtally.machines.reader import Attempt, Json, Reader, Shown
from crowdtally.machines.site import Site
from crowdtally.machines.usage import Usage


class Memory:
    """One worker's folder. Whichever run opened it last has the turn to work.

    Attributes:
        worker: The campaign's reply when it joined: its `worker`, `group` and `token`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._turn = folder, secrets.token_hex(8)
        self.worker: Json = _read(folder / "worker.json")
        self._unsent = set(folder.glob("answer-*.json"))
        _write(folder / "turn.json", self._turn)

    @property
    def has_turn(self) -> bool:
        """Two runs at once would be given the same items, and would both pay for them."""
        return bool(_read(self._folder / "turn.json") == self._turn)

    def training(self) -> list[int]:
        """The leases of its training items, in order. Their feedback stays with the campaign."""
        return sorted(map(_read, self._folder.glob("training-*.json")))

    def note_training(self, lease: int) -> None:
        """Remember a training item's lease."""
        _write(self._folder / f"training-{lease}.json", lease)

    def unsent(self, item: Shown) -> Attempt | None:
        """An answer that an earlier run paid for, but that the campaign did not get."""
        try:
            self._unsent.remove(path := self._answer_path(item))
            body, usage = _read(path)
        except (KeyError, InputError):
            return None
        return Attempt(body, Usage(*usage))

    def keep(self, item: Shown, body: Json, usage: Usage) -> None:
        """Keep an answer until it has been sent."""
        _write(self._answer_path(item), [body, astuple(usage)])

    def forget(self, item: Shown) -> None:
        """Drop an item's answer."""
        self._answer_path(item).unlink(missing_ok=True)

    def _answer_path(self, item: Shown) -> Path:
        """Named for the item and not its lease, which may lapse, or be reused after a restore."""
        parts = [item.view[name] for name in ("title", "text", "payload", "citation")]
        return self._folder / f"answer-{_digest(parts, item.images)}.json"


def sign_in(site: Site, reader: Reader) -> Memory:
    """Go on as the worker that this link, model and prompt had before, or else join.

    Several campaigns may take turns at one address, so every worker that it has had is kept.
    """
    home = user_state_path("crowdtally") / "work" / _digest(site.link, reader.name, reader.prompt)
    earlier = sorted(home.glob("*/worker.json"))
    for path in earlier:
        if site.sit_down(_read(path)["token"]):
            return Memory(path.parent)
    if earlier:
        notices.warn(
            "The campaign does not know the worker that this model was here before, so it joins "
            "anew. Either this is another campaign, or the organiser has reset that worker's link."
        )
    _write(home / "model.json", reader.name)  # If that fails, nobody has joined in vain.
    home.chmod(0o700)
    worker = site.join(reader.name, reader.prompt)
    folder = home / _digest(worker["token"])
    _write(folder / "worker.json", worker)
    site.sit_down(worker["token"])
    return Memory(folder)


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        remedy = "Delete its folder, and the model will join as a new worker."
        raise InputError("This file cannot be read.", remedy, source=path) from None


def _write(path: Path, value: object) -> None:
    with files.new_file(path) as scratch:
        scratch.touch(0o600)
        scratch.write_text(json.dumps(value))
