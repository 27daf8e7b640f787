"""A run of `work`: retries and skips, limits, endings, and the record of what it used."""

import threading
from decimal import Decimal

import pytest

from crowdtally import CrowdtallyError
from crowdtally.campaign.overview import set_paused
from crowdtally.machines import shift
from crowdtally.machines.forms.choices import ChoiceForm
from crowdtally.services.chat import KEY_VARIABLE
from crowdtally.store import workers
from tests.machines.conftest import KEY
from tests.machines.fake_chat import completion, error

PRICES = {"input_price": 2, "output_price": 10}
A_REQUEST = Decimal("0.0021")
INCLUDE = '{"answers": {"include": "Include"}}'
TEXTS = [f"Case {number} of gout." for number in range(14)]


def progress(stage):
    (worker,) = stage.site.workers()
    with stage.site.campaign.database.read() as db:
        return workers.standing(db, worker.id)


@pytest.fixture
def plain(stage):
    """A campaign with neither training nor gold."""
    stage = stage("disease-mentions", *TEXTS)
    stage.chat.model = lambda request: {"spans": [{"quote": "gout"}]}
    return stage


def test_an_unfit_answer_is_retried_with_what_was_wrong_and_then_skipped(stage):
    stage = stage()
    stage.chat.script = [
        completion(INCLUDE, "length"),
        completion(None, refusal="I cannot."),
        {"answers": {"include": "Perhaps"}},
        "Include",
    ]
    outcome = stage.work(limit=2, **PRICES)
    assert outcome.readings == 1 and outcome.ending == "limit"
    assert outcome.skipped == [
        'The answer to "include" must be one of "Include", "Exclude", "Maybe", and not "Perhaps".'
    ]
    third, fifth = (stage.chat.requests[n].messages for n in (2, 4))
    assert [turn["role"] for turn in third] == ["system", *["user", "assistant"] * 2, "user"]
    assert "cut off" in third[3]["content"] and "declined" in third[5]["content"]
    assert fifth[-2]["content"] == "Include" and "no JSON object" in fifth[-1]["content"]
    worker = progress(stage)
    assert (worker.readings, worker.skipped) == (1, 1)
    assert (worker.input_tokens, worker.output_tokens) == (5000, 50)
    assert worker.cost == outcome.cost == 5 * A_REQUEST


def test_an_answer_that_the_campaign_refuses_is_retried_with_its_words(stage, monkeypatch):
    stage = stage()
    monkeypatch.setattr(ChoiceForm, "read", lambda form, reply, view: reply)
    stage.chat.script = [{"answers": {"include": "Perhaps"}}]
    assert stage.work(limit=1).readings == 1
    assert "Its choices are Include, Exclude" in stage.chat.requests[1].messages[-1]["content"]


def test_one_item_that_the_server_rejects_is_skipped(plain):
    too_long = error(400, "The request exceeds the context size")
    plain.chat.script = [too_long, {"spans": []}]
    outcome = plain.work(limit=2)
    assert outcome.readings == 1 and "context size" in outcome.skipped[0]
    assert plain.chat.requests[1].item == {}


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_server_that_takes_nothing_stops_the_run_and_loses_no_item(plain, cli, status):
    model, plain.chat.model = plain.chat.model, lambda request: error(status, "No")
    run = cli(*plain.command)
    assert run.status == 2 and f"Error: The chat server answered {status}" in run.err
    assert len({item for item in plain.items_asked() if item != "{}"}) == 1
    plain.chat.model = model
    assert plain.work(limit=1).readings == 1 and progress(plain).skipped == 0


def test_a_model_that_never_fits_is_stopped(plain, cli, monkeypatch):
    monkeypatch.setattr(shift, "SKIPS_IN_A_ROW", 3)
    plain.chat.model = lambda request: "Gout."
    run = cli(*plain.command, "--concurrency", 1)
    assert run.status == 1 and "Readings: 0. Skipped: 3." in run.out and "in a row" in run.out


def test_concurrency_is_reached_and_bounded_as_one_worker(plain):
    three, model, now, seen = threading.Barrier(3, timeout=20), plain.chat.model, [], []

    def together(request):
        now.append(request)
        seen.append(len(now))
        if len(seen) > 1:
            three.wait()
        now.remove(request)
        return model(request)

    plain.chat.model = together
    assert plain.work(limit=10, concurrency=3).readings == 10
    assert max(seen) == 3 and len(set(plain.items_asked())) == len(seen) == 10
    assert progress(plain).readings == 10


@pytest.mark.parametrize("concurrency", [1, 4])
def test_the_limit_on_cost(plain, concurrency):
    outcome = plain.work(max_cost=0.01, concurrency=concurrency, **PRICES)
    assert outcome.ending == "cost"
    assert Decimal("0.01") <= outcome.cost < Decimal("0.01") + concurrency * A_REQUEST


def test_unknown_usage_is_never_zero(plain, cli):
    plain.chat.model = lambda request: completion('{"spans": []}', usage=None)
    prices = "--input-price", 2, "--output-price", 10
    assert "Tokens and cost are unknown" in cli(*plain.command, "--limit", 1, *prices).out
    run = cli(*plain.command, "--max-cost", 1, *prices)
    assert run.status == 2 and "cost cannot be limited" in run.err
    assert (progress(plain).readings, progress(plain).cost) == (2, None)
    plain.chat.script = [{"spans": []}]
    outcome = plain.work(limit=2, **PRICES)
    assert outcome.cost is None and "leaves out 1 whose tokens are unknown" in str(outcome)


def test_the_key_is_nowhere_but_in_the_requests_header(stage, cli, monkeypatch, tmp_path):
    stage = stage()
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    stage.chat.script = [*[{"answers": {"include": KEY}}] * 3, None, error(401, f"Not {KEY}")]
    run = cli(*stage.command)
    assert run.status == 2 and "Readings: 1. Skipped: 1." in run.err
    stage.exported("groups.csv")
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in each for each in [*written, repr(run).encode()])
    assert all(KEY not in repr(request.body) for request in stage.chat.requests)


def test_a_failed_quiz_is_told_its_score_and_is_final(stage, cli):
    stage = stage(quiz={"tries": 2})
    all_true = {"true": dict.fromkeys("12345", True)}
    stage.chat.script = [{"true": {"1": True}}, all_true, all_true]
    for _ in range(2):
        run = cli("work", stage.site.url, *stage.command[2:])
        assert run.status == 1 and "failed the quiz" in run.out
    _, retried, second = (request.messages[-1]["content"] for request in stage.chat.requests)
    assert 'Statement "2"' in retried and "40% right" in second


def test_a_model_that_fails_gold_is_blocked(stage, cli):
    stage = stage("disease-mentions", gold={"share": 0.5, "block_after": 1})
    stage.chat.model = lambda request: {"spans": []}
    run = cli(*stage.command)
    assert run.status == 1 and "failed too many gold items" in run.out


def test_a_spent_budget(stage):
    stage = stage(pay={"budget": 1}, groups={"model": {"reading": 0.4, "models": True}})
    outcome = stage.work()
    assert outcome.readings == 2 and str(outcome).endswith("budget is spent.")


def test_a_pause_is_waited_out(plain, monkeypatch, warnings):
    set_paused(plain.site.campaign, True)
    clock = type("Clock", (), {"sleep": lambda seconds: set_paused(plain.site.campaign, False)})
    monkeypatch.setattr(shift, "time", clock)
    assert plain.work(limit=1).readings == 1 and "paused" in warnings[0]


def test_changed_questions_stop_the_run(plain, monkeypatch):
    monkeypatch.setattr(shift, "form_for", lambda step: None)
    with pytest.raises(CrowdtallyError, match="changed the questions"):
        plain.work()
    assert plain.chat.requests == []


def test_links_that_lead_to_no_work(plain):
    faults = {
        "/?invitation=wrong": "invitation is not valid",
        "/nowhere": "answered 404|no such page",
        "/resume/token": "somebody's own",
    }
    for ending, fault in faults.items():
        with pytest.raises(CrowdtallyError, match=fault):
            plain.work(plain.site.url + ending)
    assert plain.site.workers() == []


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("", "either --model"),
        ("--model m", "no default address"),
        ("--url u", "no name"),
        ("--model m --url u --tagger t", "either --model"),
        ("--tagger t --max-cost 1", "no tokens"),
        ("--model m --url u --max-cost 1", "two prices"),
        ("--model m --url u --input-price nan --output-price 1", "--input-price: nan"),
        ("--model m --url u --concurrency 33", "from 1 to 32"),
        ("--model m --url u --limit 0", "1 or more"),
        ("--model m --url u", "LINK: This is not an http"),
    ],
)
def test_bad_options(cli, options, fault):
    run = cli("work", "link", *options.split())
    assert run.status == 2 and fault in run.err
