"""Set-up that the product does once for a campaign, and tests would do a thousand times."""

import shutil
from contextlib import contextmanager
from functools import cache

import pytest
from sqlalchemy import Dialect

from crowdtally.store import database, engines


class CompiledStatements(dict):
    """A cache for SQLAlchemy that serves every engine of a kind, where its own serves one."""

    def get(self, key, default=None):
        return super().get(_for_any_engine(key), default)

    def __setitem__(self, key, compiled):
        super().__setitem__(_for_any_engine(key), compiled)


def _for_any_engine(key):
    return tuple(part.name if isinstance(part, Dialect) else part for part in key)


@contextmanager
def sharing_set_up(folder):
    """Share compiled statements, and start each new SQLite file as a copy of a migrated one."""
    real_sqlite, real_postgresql = engines.sqlite, engines.postgresql
    statements = CompiledStatements()

    @cache
    def migrated():
        path = folder / "migrated.db"
        path.touch()
        database.Database(path).close()
        return path

    def sharing(engine):
        engine.update_execution_options(compiled_cache=statements)
        return engine

    def sqlite(path, scratch):
        is_new = not path.exists()
        engine = real_sqlite(path, scratch)  # It makes an empty file, and connects only later.
        if is_new and path.exists():
            shutil.copyfile(migrated(), path)
        return sharing(engine)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "sqlite", sqlite)
        patch.setattr(engines, "postgresql", lambda url: sharing(real_postgresql(url)))
        yield
