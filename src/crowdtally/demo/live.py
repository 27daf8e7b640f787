"""A small live campaign to click through, in which a few simulated workers have already read."""

import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from crowdtally.campaign.creating import create_campaign, sample_items
from crowdtally.campaign.folder import SETTINGS_FILE, Campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import ReadingStep
from crowdtally.files import StrPath
from crowdtally.task import SimulatedWorker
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
    task = campaign.settings.task
    by_text = {item.text: item for item in sample_items(_TEMPLATE, task)}
    simulate = task.simulate(by_text, {text: item.gold for text, item in by_text.items()}, seed=0)
    for number in range(1, _SIMULATED_WORKERS + 1):
        worker, _ = joining.join(campaign, {"worker": f"simulated-{number}"})
        path.consent(campaign, worker)
        path.answer_quiz(campaign, worker, [q.answer for q in campaign.settings.quiz.questions])
        path.answer_survey(campaign, worker, {})
        while isinstance(step := path.next_step(campaign, worker), ReadingStep):
            answer = task.as_sent(simulate(SimulatedWorker(worker.name), step.text))
            readings.submit(campaign, worker, step.lease, {task.answer_field: answer})
