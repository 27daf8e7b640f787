"""Adding one search after another, where each export counts its records from 1."""

import polars as pl
import pytest

from crowdtally import aggregate_labels, notices
from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.errors import InputError
from crowdtally.labels.scoring import score_labels
from tests.campaign.test_adding import contents, written

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

SHAPES = {
    "ris": ("", "TY  - JOUR\nID  - {0}\nTI  - {1}\nAB  - About {1}.\nER  - \n"),
    "bib": ("", "@article{{{0}, title = {{{1}}}, abstract = {{About {1}.}}}}\n"),
    "csv": ("id,title,abstract\n", "{0},{1},About {1}.\n"),
}


def export(folder, titles, kind="ris"):
    header, record = SHAPES[kind]
    text = header + "".join(record.format(*pair) for pair in enumerate(titles.split(), 1))
    return written(folder / f"{titles}.{kind}", text)


@pytest.fixture
def review(tmp_path):
    with create_campaign(tmp_path / "review", "citation-screening") as campaign:
        yield campaign


@pytest.mark.parametrize("template", ["citation-screening", "disease-mentions"])
@pytest.mark.parametrize("kind", SHAPES)
def test_every_paper_is_added_once(template, kind, tmp_path):
    one, two = export(tmp_path, "Gout Flu", kind), export(tmp_path, "Acne Colds", kind)
    joined = written(tmp_path / f"joined.{kind}", one.read_text() + two.read_text())
    names = []
    for order in ([one, two, two, one, joined], [joined, two, one]):
        with create_campaign(tmp_path / str(len(order)), template) as campaign:
            with notices.collecting(quiet=True) as heard:
                counts = [add_items(campaign, path).regular for path in order]
            names.append(list(contents(campaign)))
        assert counts == ([4, 0, 0] if order[0] == joined else [2, 2, 0, 0, 0])
        assert any("got a longer one such as 1#" in message for message in heard)
    assert names[0] == ["1", "2", *names[1][2:]]


def test_several_files_in_one_command(cli, tmp_path):
    cli("init", tmp_path / "c", "--template", "citation-screening")
    paths = export(tmp_path, "Gout Flu"), export(tmp_path, "Acne Flu Colds", "bib")
    assert cli("add", tmp_path / "c", *paths, tmp_path / "missing.ris").status == 2
    run = cli("add", tmp_path / "c", *paths)
    assert "4 ordinary items, in place of the samples" in run.out
    with open_campaign(tmp_path / "c") as campaign:
        assert [i.title for i in contents(campaign).values()] == ["Gout", "Flu", "Acne", "Colds"]


def test_gold_and_training_follow_a_paper_to_its_longer_id(review, tmp_path):
    one, two = export(tmp_path, "Gout Flu"), export(tmp_path, "Acne Colds")
    gold = written(tmp_path / "gold.csv", "item,label\n1,yes\n2,no\n")
    with pytest.raises(InputError, match="Add each file by itself"):
        add_items(review, one, two, gold=gold)
    add_items(review, one)
    add_items(review, two, gold=gold, training_ids=["2"])
    roles = {item.title: item.role for item in contents(review).values()}
    assert roles == {"Gout": "regular", "Flu": "regular", "Acne": "gold", "Colds": "training"}


def test_a_paper_in_other_words_is_not_added_again(review, tmp_path):
    record = "TY  - JOUR\nID  - 1\nTI  - {}\nAB  - {}\nER  - \n"
    for title, abstract, count in [
        ("CO2 at 106 ppm", "It rose in spring.", 1),
        ("CO<sub>2</sub> at 10<sup>6</sup> PPM.", "It rose in spring. (c) Nobody", 0),
        ("CO2 at 106 ppm", "A reply to the above.", 1),
        ("CO2 at 106 ppm", "Our last word.", 1),
    ]:
        path = written(tmp_path / "a.ris", record.format(title, abstract))
        assert add_items(review, path).regular == count


def test_a_paper_under_the_id_made_from_its_text_is_known(review, tmp_path):
    bare = written(tmp_path / "a.csv", "Title,Abstract\nGout,It hurts.\n")
    full = written(tmp_path / "b.csv", "Title,Abstract,EID\nGout,It hurts.,e1\n")
    add_items(review, bare)
    assert add_items(review, full).regular == 0
    gold = written(tmp_path / "gold.csv", f"item,label\n{next(iter(contents(review)))},yes\n")
    with create_campaign(tmp_path / "next", "citation-screening") as campaign:
        assert add_items(campaign, full, gold=gold).gold == 1


def test_gold_matches_a_doi_in_any_case(review, tmp_path):
    path = written(tmp_path / "a.ris", "TY  - JOUR\nTI  - Gout\nDO  - 10.5555/GOUT\nER  - \n")
    gold = written(tmp_path / "gold.csv", "item,label\n10.5555/Gout,yes\nOTHER,no\n")
    assert add_items(review, path, gold=gold).gold == 1
    assert list(contents(review)) == ["10.5555/gout"]

    rows = [(item, worker, "no") for item in ("10.5555/gout", "other") for worker in "ab"]
    labels = pl.DataFrame(rows, ["item", "worker", "label"], orient="row")
    merged = aggregate_labels(labels, gold=gold, model="majority").items
    assert merged.select("label", "gold").rows() == [("yes", True), ("no", False)]
    with notices.collecting(quiet=True) as heard:
        score_labels(merged, gold)
    assert "Left out 1 of 2" in heard[0]
