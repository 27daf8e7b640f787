"""MkDocs hooks for the manual."""

import re
from itertools import cycle

SENTENCE = re.compile(r"[a-z]\.$|( [a-z]+){5}")
"""What tells a cell of prose from a figure or a name."""


def on_page_content(html: str, **context: object) -> str:
    """Give each cell of a wide table of sentences its heading, so that a phone can stack them."""
    return re.sub(r"<table>.*?</table>", lambda table: _with_headings(table[0]), html, flags=re.S)


def _with_headings(table: str) -> str:
    headings = [_text(cell) for cell in re.findall(r"<th>(.*?)</th>", table)]
    cells = [_text(cell) for cell in re.findall(r"</td>\s*<td>(.*?)(?=</td>)", table)]
    if len(headings) < 3 or not any(map(SENTENCE.search, cells)):
        return table
    labels = cycle(headings)
    table = re.sub("<td>", lambda cell: f'<td data-heading="{next(labels)}">', table)
    return table.replace("<table>", "<table data-prose>")


def _text(html: str) -> str:
    return re.sub(r"<.*?>", "", html)
