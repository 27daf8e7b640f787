"""Each JSON object knows the line on which it opens."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import parse_nodes

TEXT = st.text('{}[]"\\\n,:a', max_size=6)
VALUES = st.recursive(
    TEXT | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=12,
)


def objects_in(value):
    """In the order in which they are written."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from objects_in(inner)


@given(st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=3))
@example(records=[{"\\": {"a": '"}\\'}, '\\"{': [{}, {"}": "{"}]}, {}])
def test_braces_quotes_and_backslashes_in_strings_do_not_move_an_object(samples, records):
    text = "\n\n".join(json.dumps(record, indent=1) for record in records)
    opening = [
        n for n, line in enumerate(text.splitlines(), 7) if line.endswith(("{", "{}", "{},"))
    ]
    nodes = parse_nodes(text, Source(samples), 7)
    assert nodes == records
    assert [node.line for node in objects_in(nodes)] == opening


def test_a_raw_line_break_in_a_string_and_a_repeated_key_are_counted(samples):
    text = '[{"a": {},\n"a": "one\ntwo", "b": {}},\n{}]'
    assert [node.line for node in objects_in(parse_nodes(text, Source(samples), 1))] == [1, 3, 4]
