"""Batches of citations that wait in the user's cache, so that a broken fetch can be resumed."""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import polars as pl
from platformdirs import user_cache_path

from crowdtally import files
from crowdtally.errors import OutputError
from crowdtally.formats.citations.records import SCHEMA

KEPT_SECONDS = 7 * 24 * 3600


class KeptBatches:
    """The batches from one server. A cache that cannot be read or written only means refetching."""

    def __init__(self, server: str) -> None:
        self._server = server
        self._folder = user_cache_path("crowdtally") / "pubmed"
        with suppress(OSError):
            for path in self._folder.glob("*.json"):
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()

    def get(self, pmids: Sequence[str]) -> pl.DataFrame | None:
        """The records that were fetched for just these ids, if they are kept."""
        try:
            kept = json.loads(self._path(pmids).read_bytes())
            return pl.DataFrame({name: kept[name] for name in SCHEMA}, SCHEMA)
        except (OSError, ValueError, TypeError, KeyError, pl.exceptions.PolarsError):
            return None

    def keep(self, pmids: Sequence[str], records: pl.DataFrame) -> None:
        """Keep what was fetched for these ids."""
        with suppress(OutputError), files.new_file(self._path(pmids)) as scratch:
            scratch.write_text(json.dumps(records.to_dict(as_series=False)))

    def count(self, batches: Iterable[Sequence[str]]) -> int:
        """How many ids the kept ones among these batches hold."""
        return sum(len(pmids) for pmids in batches if self.get(pmids) is not None)

    def discard(self, batches: Iterable[Sequence[str]]) -> None:
        """Delete batches that are no longer needed."""
        for pmids in batches:
            with suppress(OSError):
                self._path(pmids).unlink()

    def _path(self, pmids: Sequence[str]) -> Path:
        return self._folder / f"{sha256(ascii([self._server, *pmids]).encode()).hexdigest()}.json"
