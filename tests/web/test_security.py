"""Sign-in, cookies, forms and limits."""

import re

import pytest

from crowdtally.campaign import overview
from crowdtally.campaign.people import roster
from crowdtally.web.guard import MAX_BODY
from crowdtally.web.organiser import items, pages, results, workers
from crowdtally.web.organiser.sign_in import MAX_ATTEMPTS
from tests.web.sites import PASSWORD, Visitor, organiser


def is_signed_in(visitor):
    return visitor.get("/organiser").url.path == "/organiser"


def test_every_organiser_route_turns_a_worker_away(serve):
    site = serve()
    organiser(site)
    worker = Visitor(site.url, site.qualified("ada")[1])
    routes = [route for part in (pages, workers, items, results) for route in part.router.routes]
    assert len(routes) > 20
    for route in routes:
        send = worker.send_form if "POST" in route.methods else worker.get
        assert send(re.sub(r"\{\w+\}", "1", route.path)).url.path == "/organiser/sign-in"


def test_there_is_no_password_until_the_printed_link_sets_one(serve):
    site = serve()
    visitor, link = Visitor(site.url), site.set_up_link()
    for guess in "", link.rpartition("/")[2]:
        assert visitor.send_form("/organiser/sign-in", password=guess).status_code == 401
    visitor.send_form("/organiser/welcome/guess", password=PASSWORD, again=PASSWORD)
    assert "at least 10" in visitor.send_form(link, password="short", again="short").text
    assert "differ" in visitor.send_form(link, password=PASSWORD, again="other").text
    assert not is_signed_in(visitor)
    visitor.send_form(link, password=PASSWORD, again=PASSWORD)
    assert is_signed_in(visitor)

    late = Visitor(site.url)
    late.send_form(link, password="a second password", again="a second password")
    assert not is_signed_in(late)
    late.send_form("/organiser/sign-in", password=PASSWORD)
    assert is_signed_in(late)
    site.set_up_link()
    assert not is_signed_in(late)


def test_sign_in_attempts_are_limited(serve):
    site = serve()
    organiser(site)
    visitor = Visitor(site.url)
    for _ in range(MAX_ATTEMPTS):
        assert visitor.send_form("/organiser/sign-in", password="no").status_code == 401
    refused = visitor.send_form("/organiser/sign-in", password=PASSWORD)
    assert refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 901


def test_a_form_needs_its_own_browsers_token(serve):
    site = serve()
    owner = organiser(site)
    for token, headers in [
        ("", {}),
        ("é", {}),
        (Visitor(site.url).token, {}),
        (owner.token, {"Sec-Fetch-Site": "same-site"}),
    ]:
        form = {"paused": "true", "csrf": token}
        assert owner.post("/organiser/pause", data=form, headers=headers).status_code == 403
    assert not overview.Overview(site.campaign).paused
    owner.cookies.clear()
    assert owner.post("/join", data={"agree": "on", "csrf": "None"}).status_code == 403


def test_cookies_are_signed_and_hidden_from_scripts(serve):
    site = serve()
    link, visitor = site.qualified("ada")[1], Visitor(site.url)
    behind_https = {"X-Forwarded-Proto": "https"}
    header = visitor.get(link, follow_redirects=False, headers=behind_https).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(header.split("; "))
    cookie = header.partition(";")[0]
    assert visitor.get("/account", headers={"Cookie": cookie}).status_code == 200
    assert visitor.get("/account", headers={"Cookie": cookie[:-9]}).status_code == 401


def test_an_id_is_not_enough_and_a_reset_signs_old_browsers_out(serve):
    site = serve()
    worker, link = site.qualified("ada")
    other = Visitor(site.url, "/?worker=ada")
    assert other.send_form("/join?worker=ada", agree="on").status_code == 409
    assert other.get("/work").status_code == 401
    ada = Visitor(site.url, link)
    assert "Training 1 of 4" in ada.get("/?worker=ada").text
    token = roster.reset_link(site.campaign, worker.id)
    assert [ada.get(path).status_code for path in ("/work", link)] == [401, 401]
    assert "Training 1 of 4" in ada.get(f"/resume/{token}").text


def test_oversized_bodies_are_refused_with_or_without_a_length(serve):
    visitor, body = Visitor(serve().url), b"a=" + b"x" * MAX_BODY
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert visitor.post("/join", content=body, headers=form).status_code == 413
    reply = visitor.post("/api/v1/workers", content=iter([body]))
    assert (reply.status_code, reply.json()["error"]) == (413, "too_large")


def test_every_response_has_the_policy(serve):
    visitor = Visitor(serve().url)
    for path in "/", "/nowhere", "/static/base.css", "/api/v1/campaign", "/organiser":
        headers = visitor.get(path).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("template", ["disease-mentions", "galaxy-questions"])
def test_odd_requests_get_a_refusal_and_store_nothing(serve, template):
    site = serve(template)
    ada, huge = Visitor(site.url, site.qualified("ada")[1]), "9" * 30
    for spans in "", "{}", "[" * 5000, '[{"start": 0, "end": 99999}]', '[{"start": "a"}]':
        assert ada.submit(ada.first, spans=spans, **{"answer-0": "\0"}).status_code == 422
    assert ada.send_form(f"/work/readings/{huge}", spans="[]").status_code == 404
    assert overview.Overview(site.campaign).readings == 0
    owner = organiser(site)
    for path in f"items/{huge}", "items/-1/mark", f"workers/{huge}", "workers/x", "items?kind=x":
        assert owner.get(f"/organiser/{path}").status_code == 404
    for path in f"items?page={huge}", "workers?page=-1", "items?search=%00%25", "results?asked=nan":
        assert owner.get(f"/organiser/{path}").status_code == 200
