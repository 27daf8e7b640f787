"""What the report of a rehearsal says, against its exported files."""

import json

import polars as pl

from tests.campaign.helpers import span_campaign


def test_the_report_leads_with_spend_saving_blocks_and_accuracy(cli, request, tmp_path):
    folder, corpus = span_campaign(cli, tmp_path, 'policy = "fixed"', 'policy = "adaptive"')
    out = tmp_path / "out"
    cli("rehearse", folder, "--truth", corpus, "--workers", 8, "--spammers", 1, "--out", out)
    ledger, readings = (pl.read_csv(out / f"{name}.csv") for name in ("ledger", "readings"))
    ordinary = readings.filter(kind="regular")
    # Eight workers cannot give an item the 15 readings that the settings name.
    saved = 0.06 * (8 * ordinary["item"].n_unique() - ordinary.height)
    quality = json.loads((out / "summary.json").read_text())["scores"]["f"]

    show = request.getfixturevalue("show")  # Only now: Playwright holds the thread's event loop.
    tab = show((out / "report.html").read_text(encoding="utf-8"))
    first = tab.locator("section").first
    assert tab.title().startswith("Simulated rehearsal")
    assert first.locator(".stats dd").all_inner_texts()[:3] == [
        f"{ledger['amount'].sum():.2f} USD",
        f"{saved:.2f} USD",
        f"{quality:.3f}",
    ]
    blocked = pl.read_csv(out / "roster.csv").filter(status="blocked")["worker"]
    assert sorted(first.locator("td:first-child").all_inner_texts()) == sorted(blocked)
    *who, score, n_readings, _ = first.locator("tbody tr").first.locator("td").all_inner_texts()
    assert who == ["guesser-1", "blocked", "guesser"]
    assert float(score) < 0.1
    assert int(n_readings) == readings.filter(worker="guesser-1").height
