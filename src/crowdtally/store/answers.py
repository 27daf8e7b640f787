"""The different answers that a campaign holds, to compare with new settings."""

import json
from collections.abc import Iterator

from sqlalchemy import Text, cast, func, select

from crowdtally.data.items import StoredAnswer
from crowdtally.store.database import Transaction
from crowdtally.store.schema import items, readings


def distinct(db: Transaction) -> Iterator[tuple[int, StoredAnswer]]:
    """Each different gold answer and reading, set aside or not, with one item that has it."""
    for item, answer in ((items.c.id, items.c.gold), (readings.c.item_id, readings.c.answer)):
        text = cast(answer, Text)
        query = select(func.min(item), text).where(answer.is_not(None)).group_by(text)
        yield from ((first, json.loads(stored)) for first, stored in db.execute(query).all())
