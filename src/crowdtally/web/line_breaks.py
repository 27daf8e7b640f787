"""The one piece of markup that an item's text may hold: `<br>`, which abstracts often have."""

import re
from typing import Any

_BREAK = re.compile(
    r"""(?:<|&lt;) /? br (?:\s+ [\w-]+ = (?:"[^"<>]*" | '[^'<>]*' | \w+))* \s* /? \s* (?:>|&gt;)
        (?:[ \t]* \r? \n)?""",
    re.IGNORECASE | re.VERBOSE,
)
_FILLER = "\N{ZERO WIDTH SPACE}"
"""It takes no room on a page, and the tokeniser counts it as white space."""


def with_line_breaks(text: str) -> str:
    """Turn each `<br>` into a new line of the same length, so that no offset moves."""
    return _BREAK.sub(lambda tag: "\n".rjust(len(tag[0]), _FILLER), text)


class ShownItem:
    """An item, step or feedback as a page shows it: the same, but for its line breaks."""

    def __init__(self, item: Any) -> None:
        self._item = item
        self.title = with_line_breaks(item.title)
        self.text = with_line_breaks(item.text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._item, name)
