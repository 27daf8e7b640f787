"""A small live campaign to click through, in which a few simulated workers have already read."""

import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from crowdtally.campaign.answers import as_answer
from crowdtally.campaign.creating import create_campaign, sample_items
from crowdtally.campaign.folder import SETTINGS_FILE, Campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Answer, Mark, ReadingStep
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.files import StrPath
from crowdtally.spans.simulate import SpanCrowd
from crowdtally.web.server import Links, serve

_TEMPLATE = "disease-mentions"
_SIMULATED_WORKERS = 5


def open_sample(folder: StrPath, announce: Callable[[Links], None]) -> None:
    """Serve the sample campaign on a free port and show it in a browser, until Ctrl-C."""

    def show(links: Links) -> None:
        announce(links)
        # Some browsers do not return until they have the page, which this thread must serve.
        threading.Thread(target=webbrowser.open, args=[links.workers], daemon=True).start()

    if not (Path(folder) / SETTINGS_FILE).exists():
        with create_campaign(folder, _TEMPLATE) as campaign:
            _simulate_readers(campaign)
    serve(folder, show, port=0)


def _simulate_readers(campaign: Campaign) -> None:
    truth = {
        item.text: [Span(m.start, m.end, m.label) for m in as_answer(item.gold or []).spans or []]
        for item in sample_items(_TEMPLATE, campaign.settings)
    }
    crowd = SpanCrowd(Corpus.annotated({text: Document(text, text) for text in truth}, truth))
    for number in range(1, _SIMULATED_WORKERS + 1):
        worker, _ = joining.join(campaign, {"worker": f"simulated-{number}"})
        path.consent(campaign, worker)
        path.answer_quiz(campaign, worker, [q.answer for q in campaign.settings.quiz.questions])
        path.answer_survey(campaign, worker, {})
        while isinstance(step := path.next_step(campaign, worker), ReadingStep):
            spans = crowd.mark(worker.name, step.text)
            marks = [Mark(start=span.start, end=span.end, label=span.label) for span in spans]
            readings.submit(campaign, worker, step.lease, Answer(spans=marks))
