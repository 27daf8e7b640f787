"""What the organiser's pages say of models."""

import html

from crowdtally.campaign.people import roster
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Usage
from tests.campaign.helpers import NOTHING, arrive_as_model
from tests.web.sites import organiser


def test_the_pages_show_a_model_with_its_prompt_usage_and_skips_as_text(serve):
    site = serve("disease-mentions", ["Gout.", "Asthma."], gold={"share": 0})
    model = arrive_as_model(site.campaign, "<i>tiny</i>", prompt="<b>Mark</b> diseases.")
    usage = Usage(input_tokens=1500, output_tokens=4, cost="0.000021")
    first = path.next_step(site.campaign, model)
    readings.submit(site.campaign, model, first.lease, NOTHING, usage=usage)
    second = path.next_step(site.campaign, model)
    readings.skip(site.campaign, model, second.lease, "<u>Not</u> in the text.", usage)
    visitor = organiser(site)
    totals = ["<i>tiny</i>", "3,000 in, 8 out", "$0.000042"]
    expected = {
        "": [*totals, "Models have read 1 item, 1 of them with no reading by a person"],
        "/workers?only=models": totals,
        "/workers/1": [*totals, "<b>Mark</b> diseases.", "<u>Not</u> in the text."],
        "/items": ["model-labelled"],
        f"/items/{site.item('Gout' if 'Gout' in first.text else 'Asthma').id}": [
            "model-labelled",
            "1,500 in, 4 out",
        ],
    }
    for page, words in expected.items():
        shown = visitor.get(f"/organiser{page}").text
        assert [each for each in words if html.escape(each) not in shown] == [], page


def test_the_models_link_is_shown_replaced_and_refused_to_a_browser(serve):
    site = serve(recruiting={"require_id": True})
    visitor = organiser(site)
    old = roster.models_token(site.campaign)
    assert f'"{site.url}/?invitation={old}"' in visitor.get("/organiser/links").text
    assert "This link is for models." in visitor.get(f"/?invitation={old}").text
    for _ in range(2):
        page = visitor.send_form("/organiser/links/revoke", token=old).text
    assert old not in page and roster.models_token(site.campaign) in page
