"""What the label report says, on crowds whose facts are known."""

import json
import re

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.flags import GUESSER, INVERTED, flag_workers
from crowdtally.labels.inputs import build_table
from crowdtally.labels.simulate import simulate_crowd
from crowdtally.labels.table import NO_GOLD

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")


@pytest.fixture
def report(tmp_path):
    def make(labels, **settings):
        aggregate_labels(labels, **settings).save(tmp_path / "out")
        return (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    return make


def frame(rows):
    return pl.DataFrame(rows, schema=["item", "worker", "label"], orient="row")


def words(html):
    return " ".join(re.sub(r"<(script|style|svg).*?</\1>|<[^>]+>", " ", html, flags=re.S).split())


@pytest.mark.parametrize(("classes", "positives"), [(2, 0.5), (2, 0.1), (5, 0.2)])
def test_flags_find_the_workers_who_tell_nothing_or_the_opposite(classes, positives):
    random = np.random.default_rng(0)
    shares = [1 - positives] + [positives / (classes - 1)] * (classes - 1)
    truth = random.choice(classes, 600, p=shares)
    noise = random.integers(classes, size=600)
    answers = {
        "constant": np.zeros(600, int),
        "fair": np.where(random.random(600) < 0.5, truth, noise),
        "good": truth,
        "random": noise,
        "swapped": np.where(truth == 0, 1, 0),
        "unlucky": (truth[:2] + 1) % classes,
    }
    rows = [(f"{i:03}", w, str(a)) for w, said in answers.items() for i, a in enumerate(said)]
    counts = build_table(frame(rows)).questions[0].counts
    flags = flag_workers(counts, np.eye(classes)[truth])
    assert list(flags) == [GUESSER, "", "", GUESSER, INVERTED, ""]


def test_the_demo_ends_in_reports_that_find_the_planted_workers(cli, tmp_path, show):
    run = cli("demo", "--out", tmp_path)
    assert (run.status, run.err) == (0, "")
    assert (tmp_path / "spans" / "report.html").exists()
    scored = cli("score", tmp_path / "items.csv", tmp_path / "input" / "truth.csv", "--json")
    assert f"{json.loads(scored.out)['accuracy']:.3f}" in run.out
    tab = show((tmp_path / "report.html").read_text(encoding="utf-8"), width=375)
    assert sorted(tab.locator("#workers td.tag span").all_inner_texts()) == [
        GUESSER,
        GUESSER,
        INVERTED,
    ]
    workers = pl.read_csv(tmp_path / "workers.csv").sort("worst_rank")
    assert workers["flag"].to_list() == [INVERTED, GUESSER, GUESSER] + [None] * 57
    for table in ("#summary .table", "#each-worker ~ .table"):
        listed = tab.locator(f"{table} td:first-child").all_inner_texts()
        assert listed[:3] == workers["worker"][:3].to_list()
    text = tab.inner_text("main")
    for part in ("Krippendorff", "missed positives", "ellipse", "least certain", "How hard"):
        assert part in text
    assert "Do the probabilities hold?" in text
    assert "The fit converged" in text
    assert tab.evaluate("document.documentElement.scrollWidth") == 375


def test_the_least_certain_item_leads_with_its_votes(report, show):
    rows = [(f"i{i}", w, "yes" if i % 2 else "no") for i in range(20) for w in "abcd"]
    rows += [("torn", w, label) for w, label in zip("abcd", ["yes", "no"] * 2, strict=True)]
    first = show(report(frame(rows))).locator("#items tbody tr").first.inner_text()
    assert first.startswith("torn")
    assert "2 for “no”, 2 for “yes”" in first


def test_the_worst_workers_lead_over_all_questions_though_nobody_is_flagged(report, show, tmp_path):
    random = np.random.default_rng(0)
    errors = {"a": 0.02, "b": 0.2, "c": 0.02, "d": 0.3, "e": 0.1, "f": 0.02}
    rows = [
        (item, worker, question, (item + (random.random() < rate)) % 2)
        for item in range(200)
        for worker, rate in errors.items()
        for question in "pq"
    ]
    tab = show(report(pl.DataFrame(rows, ["item", "worker", "question", "label"], orient="row")))
    assert tab.locator("#summary .narrow td:first-child").all_inner_texts() == ["d", "b", "e"]
    assert "Nobody is flagged" in tab.inner_text("#summary")
    workers = pl.read_csv(tmp_path / "out" / "workers.csv")
    assert workers.columns[-3:] == ["copies", "flag", "worst_rank"]
    assert workers.filter(worst_rank=1)["worker"].to_list() == ["d", "d"]


def test_a_cut_list_of_items_names_the_file_that_has_them_all(report, tmp_path):
    text = words(report(simulate_crowd(600, 10, 3).labels))
    assert "cut to the first 500 of 600 rows. All of them are in items.csv" in text
    assert pl.read_csv(tmp_path / "out" / "items.csv").height == 600


def test_questions_that_are_not_pictured_are_accounted_for(report, show, printed):
    tab = show(report(simulate_crowd(20, 5, 3, questions=17).labels, model="majority"))
    assert "first 16 of 17 questions" in tab.inner_text("#workers")
    assert "first 16 of 17 questions" in tab.inner_text("#correlations")
    assert len(set(printed(tab, "#classes td:first-child"))) == 17


def test_users_text_stays_text(report, show):
    bad = "</script><img src=x onerror=alert(1)>$\\"
    labels = simulate_crowd(40, 6, 3, questions=2).labels
    labels = labels.select(pl.all().cast(pl.String) + bad)
    groups = labels.select("worker", group="_" + pl.col("worker")).unique()
    tab = show(report(labels, groups=groups))
    assert tab.locator("img").count() == 0
    assert bad in tab.locator(".legend").first.inner_text()


@pytest.mark.parametrize(("model", "says"), [("correlated", "learned"), ("majority", "not link")])
def test_correlations_between_questions(report, show, model, says):
    alike = np.kron(np.array([[1, 0.9], [0.9, 1]]), np.eye(2))
    crowd = simulate_crowd(1500, 60, 5, questions=2, mean=np.full(4, 1.5), covariance=alike)
    section = show(report(crowd.labels, model=model)).locator("#correlations")
    assert says in section.inner_text()
    assert 0.5 < float(section.locator("tr:nth-child(2) td").nth(1).inner_text()) < 1


@pytest.mark.parametrize(("classes", "says"), [(4, "What the crowd answered"), (30, "taken for")])
def test_many_classes(report, classes, says):
    text = words(report(simulate_crowd(200, 10, 4, classes=classes).labels))
    assert "Accuracy and workload" in text
    assert says in text


@pytest.mark.parametrize("model", ["auto", "majority", "dawid-skene", "hybrid-confusion"])
@pytest.mark.parametrize(
    "rows",
    [
        [("a", "w", "1")],
        [("a", "w", "1"), ("b", "w", "0")],
        [(item, worker, "yes") for item in "abc" for worker in "uvw"],
    ],
    ids=["one label", "one worker", "all agree"],
)
def test_tiny_crowds_read_sensibly(report, rows, model):
    text = words(report(frame(rows), model=model))
    assert "alpha is undefined" in text
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_warnings_and_a_fit_that_did_not_converge_are_shown(report):
    text = words(report(simulate_crowd(200, 10, 3).labels, max_iterations=2))
    assert "The fit did not converge" in text
    assert "1 warning" in text


def test_the_least_certain_items_show_their_titles():
    votes = {"item": [7, 7, 8, 8], "worker": list("abab"), "label": list("1011")}
    texts = {"item": [8, 7], "title": [None, "Yoga & pain at <65"], "abstract": ["long " * 99, "."]}
    result = aggregate_labels(pl.DataFrame(votes), items=pl.DataFrame(texts))
    listed = result.report().partition("The least certain items")[2]
    assert '7</td><td class="prose">Yoga &amp; pain at &lt;65</td>' in listed
    assert f'8</td><td class="prose">{"long " * 40}…</td>' in listed


def test_nobody_always_excludes_just_because_every_positive_has_become_gold():
    """The honest worker misses 5 of 20 positives. The other never includes anything."""
    truth = np.repeat([1, 0], [20, 80])
    honest, constant = truth * (np.arange(100) >= 5), np.zeros(100, int)
    counts = sparse.csr_array(np.hstack([np.eye(2)[honest], np.eye(2)[constant]]))
    gold = np.where(truth, truth, NO_GOLD)
    assert flag_workers(counts, np.eye(2)[truth], gold).tolist() == ["", GUESSER]
