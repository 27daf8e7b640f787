"""Edits to TOML give the values that were asked for, and leave the rest of the text alone."""

from copy import deepcopy
from decimal import Decimal
from random import Random

import pytest

from crowdtally.campaign.setup.toml_edits import Entry, edited, loads
from crowdtally.campaign.template_list import TEMPLATES, template_folder

LISTED = """\
# About them all.
[[q]]
name = 'a'  # first
# maybe = "M"

# About b.
[[q]]
name   =   "b"
[q.when]
a = ["x"]

# About pay.
[pay]
cost = 1_000
"""
AWKWARD = '''\
title = """
[pay]
# reading = 1
"""  # not a table
labels = [
  "A",  # first
  'B',  # second
]
survey.enabled = false
quiz = { pass_mark = 0.5, questions = [{ text = "a", answer = true }, { text = "b" }] }
[ "groups" . 'a b' ]
  reading = 5e-1
[[questions]]
name = "a"
when.x = "y"
[recruiting]
# [recruiting.finished]
# code = "C"
no_work.code = "N"
[[questions]]
name = "b"
[pay]'''


def entries(*order):
    old = loads(LISTED)
    return old | {"q": [Entry(old["q"][n], n) if isinstance(n, int) else Entry(n) for n in order]}


def test_comments_follow_their_entries_and_other_tables_keep_theirs():
    head, first, second, tail = (
        "# About them all.\n",
        "[[q]]\nname = 'a'  # first\n# maybe = \"M\"\n",
        '# About b.\n[[q]]\nname   =   "b"\n[q.when]\na = ["x"]\n',
        "\n# About pay.\n[pay]\ncost = 1_000\n",
    )
    assert edited(LISTED, entries(1, 0)) == f"{head}{second}\n{first}{tail}"
    assert edited(LISTED, entries(0)) == head + first + tail
    new = '[[q]]\nname = "c"\nwhen = { b = "y" }\n'
    wanted = entries(0, {"name": "c", "when": {"b": "y"}}, 1)
    assert edited(LISTED, wanted) == f"{head}{first}\n{new}\n{second}{tail}"
    wanted = entries(0, 1)
    wanted["q"][0]["maybe"] = "Unsure"
    assert edited(LISTED, wanted) == LISTED.replace('# maybe = "M"', 'maybe = "Unsure"')


def test_a_commented_table_comes_back_in_its_place():
    text = (template_folder("citation-screening") / "campaign.toml").read_text()
    wanted = loads(text)
    wanted["recruiting"]["finished"] = {"code": "DONE"}
    old, new = (
        '# [recruiting.finished]\n# code = "YOUR-CODE"',
        '[recruiting.finished]\ncode = "DONE"',
    )
    assert edited(text, wanted) == text.replace(old, new) != text


def test_an_array_keeps_the_comments_on_what_stays():
    text = edited(AWKWARD, loads(AWKWARD) | {"labels": ["A", "C", "B"]})
    assert text == AWKWARD.replace("  'B',", "  \"C\",\n  'B',")


VALUES = [True, 7, Decimal("0.25"), "", 'a "b"\\', 'x\n"""\n# y = 1\n"', ["A", "é"], []]


def disturb(table, random):
    """Change, clear and add values at any depth, and shuffle, drop and add entries."""
    for key, value in list(table.items()):
        if isinstance(value, dict):
            disturb(value, random)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            kept = [Entry(disturb(entry, random), n) for n, entry in enumerate(value)]
            kept += [Entry({"name": "new", "when": {"a b": "c"}})]
            table[key] = random.sample(kept, random.randint(0, len(kept)))
        elif random.random() < 0.2:
            table[key] = deepcopy(random.choice(VALUES))
        elif random.random() < 0.1 and len(table) > 1:
            del table[key]
    if random.random() < 0.3:
        table.setdefault(random.choice(["budget", "tries", "a.b"]), random.choice(VALUES[:6]))
    if random.random() < 0.1:
        table.setdefault("finished", {"code": "X"})
    return table


@pytest.mark.parametrize("name", [*TEMPLATES, "awkward", "listed"])
def test_any_edits_give_the_values_that_were_asked_for(name):
    own = {"awkward": AWKWARD, "listed": LISTED}
    text = own.get(name) or (template_folder(name) / "campaign.toml").read_text()
    assert edited(text, loads(text)) == text
    for seed in range(60 if name in own else 3):
        wanted = disturb(loads(text), Random(seed))
        assert loads(edited(text, wanted)) == wanted, seed
