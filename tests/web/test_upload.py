"""Uploading through the organiser's pages."""

import html
import io
import os
import re
import socket
import time
import zipfile

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.records.sources import list_sources
from crowdtally.campaign.uploads import actions, bundles, job, receiving
from crowdtally.campaign.uploads.status import UploadFolder
from crowdtally.pairs.task.entries import entries_of
from crowdtally.web.organiser import upload_stream
from tests.campaign.searches import assert_adds_up, look_alike, pairs_in, paper, ris_text, search
from tests.campaign.test_adding import PNG, contents
from tests.formats.test_pubmed import cache, fake  # noqa: F401
from tests.web.sites import PASSWORD, Visitor, organiser

UPLOAD = "/organiser/upload"


class Lead:
    """An organiser with no scripts, whose jobs run in this process when they are looked at."""

    def __init__(self, site):
        self.site, self.visitor = site, organiser(site)
        self.campaign = site.campaign

    def post(self, *files):
        return self.visitor.post(
            UPLOAD,
            files=[("files", file) for file in files],
            headers={"X-CSRF-Token": self.visitor.token},
        )

    def send(self, *files):
        self.place = self.post(*files).url.path
        return self.look()

    def look(self):
        self.token = self.place.rpartition("/")[2]
        job.run(self.campaign.folder, self.token)
        self.upload = actions.look(self.campaign, self.token)
        page = html.unescape(self.visitor.get(self.place).text)
        assert str(self.campaign.folder) not in page and not re.search(r" --[a-z]", page)
        return page

    def form(self, **changes):
        fields = {"seen": self.upload.version, "action": "add"}
        for number, part in enumerate(self.upload.parts):
            values = part.choice.model_dump(exclude={"options"}) | part.choice.options
            fields |= {f"{name}-{number}": value for name, value in values.items()}
        return fields | {name.replace("_", "-"): value for name, value in changes.items()}

    def add(self, **changes):
        self.visitor.send_form(self.place, **self.form(**changes))
        return self.look()

    def folders(self):
        return UploadFolder.every(self.campaign.folder)


@pytest.fixture
def lead(serve, monkeypatch):
    monkeypatch.setattr(actions, "_launch", lambda campaign, upload: None)
    return lambda template="citation-screening": Lead(serve(template))


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_a_lead_uploads_searches_and_decides_a_pair(serve, new_page, tmp_path):
    site, page = serve("citation-screening"), new_page()
    organiser(site)
    page.goto(site.url + UPLOAD)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.locator("#upload").evaluate("form => form.dataset.maxBytes = 2000")
    page.set_input_files("#files", search(tmp_path, "large", map(paper, range(9))))
    expect(page.get_by_role("alert")).to_contain_text("One upload can hold 500 MB")
    odd = paper(2, title="<img src=x onerror=alert(1)> & more")
    files = {"a": [paper(1), odd], "b": [paper(1), look_alike(1)]}
    page.set_input_files("#files", [search(tmp_path, *pair) for pair in files.items()])
    expect(page.locator(".tiles .figure")).to_have_text(["4", "1", "1", "3"])
    assert not list_sources(site.campaign)
    page.locator("[name=source-1]").fill("Embase")
    page.get_by_role("button", name="Add to the campaign").dblclick()
    page.get_by_role("link", name="Decide 1 doubtful pair").click()
    expect(page.locator(".of-year mark")).to_have_text(["1991", "1992"])
    for key, sign in ("s", "Joined:"), ("u", "Are these the same"), ("d", "Kept apart:"):
        page.wait_for_load_state()
        page.keyboard.press(key)
        expect(page.locator("main")).to_contain_text(sign)
    assert [source.name for source in list_sources(site.campaign)] == ["a", "Embase"]
    page.goto(f"{site.url}/organiser/items/{pairs_in(site.campaign, 'joined')[0].first.item_id}")
    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("different studies")
    page.goto(site.url + UPLOAD)
    page.get_by_role("button", name="Change Embase").press("Enter")
    page.get_by_role("button", name="Remove").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("removed")
    assert assert_adds_up(site.campaign) == [["a1"], ["a2"]]


def test_a_request_is_refused_before_its_body_is_sent(lead):
    lead = lead()
    stranger = Visitor(lead.site.url)

    def status(visitor, token, length):
        cookies = "; ".join(f"{name}={value}" for name, value in visitor.cookies.items())
        with socket.create_connection(("127.0.0.1", visitor.base_url.port), 30) as connection:
            connection.sendall(
                f"POST {UPLOAD} HTTP/1.1\r\nHost: here\r\nCookie: {cookies}\r\n"
                f"Accept: application/json\r\nX-CSRF-Token: {token}\r\nContent-Length: {length}\r\n"
                "Content-Type: multipart/form-data; boundary=b\r\n\r\n".encode()
            )
            return int(connection.recv(100).split()[1])

    assert status(stranger, stranger.token, 10**7) == 401
    assert status(lead.visitor, "wrong", 10**7) == 403
    assert status(lead.visitor, lead.visitor.token, 10**9) == 413
    assert not lead.folders()


def test_the_limits_hold_while_streaming_and_unpacking(lead, monkeypatch):
    lead = lead()
    assert lead.post(("large.ris", b"x" * 3_000_000)).status_code == 200
    assert lead.visitor.send_form(f"{UPLOAD}/sources/1", name="x" * 10**6).status_code == 413
    lead.folders()[0].delete()
    start = b'--b\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\n'
    headers = {
        "X-CSRF-Token": lead.visitor.token,
        "Content-Type": "multipart/form-data; boundary=b",
    }
    assert "not arrive whole" in lead.visitor.post(UPLOAD, content=start, headers=headers).text
    monkeypatch.setattr(upload_stream, "MAX_REQUEST", 5000)
    monkeypatch.setattr(receiving, "MAX_FILES", 2)
    endless = iter([start, b"x" * 9000])
    assert lead.visitor.post(UPLOAD, content=endless, headers=headers).status_code == 413
    assert "Send them in parts" in lead.post(*[("a.txt", b"x")] * 3).text
    assert not lead.folders()
    monkeypatch.setattr(bundles, "MAX_UNPACKED_BYTES", 10**5)
    assert "a.zip: One upload can unpack" in lead.send(("a.zip", zipped({"a.txt": " " * 10**6})))
    assert "b.zip: This zip is damaged" in lead.send(("b.zip", zipped({"a.txt": "Text"})[:-30]))


def test_names_stay_text_and_are_the_ids_of_texts(lead):
    lead = lead("disease-mentions")
    members = {
        "../corpus/Übung 1.txt": "Gout hurts.",
        "/corpus/Übung 1.ann": "T1\tDisease 0 4\tGout\n",
        "corpus/x/../<b>.v2.txt": "Nothing here.",
        "__MACOSX/corpus/._a": "",
    }
    assert "brat" in lead.send(("../../my.zip", zipped(members)))
    laid = {path.name for path in lead.campaign.folder.parent.rglob("*") if path.is_file()}
    assert not any(word in name for name in laid for word in ("bung", "<b>", "my.zip"))
    lead.add()
    found = {name: item.gold for name, item in contents(lead.campaign).items()}
    assert found == {"Übung 1": [[0, 4, "Disease"]], "x/<b>.v2": None}
    assert not lead.folders()[0].files.exists()


def test_a_table_gets_only_the_images_that_came_with_it(lead, tmp_path):
    lead = lead("galaxy-questions")
    (tmp_path / "own.png").write_bytes(PNG)
    own = next((lead.campaign.folder / "images").iterdir())
    for cell in tmp_path / "own.png", "../" * 6 + f"images/{own.name}", "absent.png":
        page = lead.send(("t.csv", f"id,image\na,{cell}\n".encode()), ("own.png", PNG))
        assert "not among the files that were sent" in page and lead.upload.summary is None
    table = b"id,image\na,./pictures/A 1.png\nb,pictures\\b.png\n"
    pictures = {"pictures/A 1.png": PNG + b"a", "pictures/b.png": PNG + b"b"}
    for files in (
        [("all.zip", zipped({"t.csv": table} | pictures))],
        [("t.csv", table), *pictures.items()],
    ):
        lead.send(*files)
        assert len(lead.upload.parts) == 1 and lead.upload.summary.regular == 2
    lead.add()
    images = [lead.campaign.folder / "items" / i.image for i in contents(lead.campaign).values()]
    assert [image.read_bytes() for image in images] == list(pictures.values())


def test_pictures_to_compare_keep_their_names_in_every_pair(lead):
    lead = lead("pairs")
    pictures = {f"{name}.png": PNG + name.encode() for name in ("ant", "bee 2", "cat")}
    lead.send(*pictures.items())
    lead.add()
    pairs = contents(lead.campaign).values()
    entries = {entry for item in pairs for entry in entries_of(item)}
    copies = {e.id: (lead.campaign.folder / "items" / e.image).read_bytes() for e in entries}
    assert len(pairs) == 3 and copies == {name[:-4]: data for name, data in pictures.items()}


def test_an_error_points_to_an_option_and_known_answers_are_recognised(lead):
    lead = lead()
    table = b"id,Story line\n1,The first of two.\n2,The second of two.\n"
    page = lead.send(("Mine.csv", table), ("gold.csv", b"item,label\n2,yes\n"))
    assert "Name the column of text with “Column of text”" in page
    assert "Add to the campaign" not in page
    lead.add(text_0="Story line")
    assert lead.upload.stage == "ready" and not list_sources(lead.campaign)
    lead.add()
    assert contents(lead.campaign)["2"].gold == {"include": "Include"}


def test_two_exports_with_one_name_and_a_list_of_pmids(lead, fake):  # noqa: F811
    lead = lead()
    exports = [("savedrecs.txt", ris_text([paper(n), {"year": 2000}]).encode()) for n in (1, 2)]
    page = lead.send(*exports, ("ids.txt", b"11111\n22222\n"))
    assert "savedrecs (2).txt" in page and "Line 13: Records left out" in page
    lead.add()
    counts = [(source.name, source.records) for source in list_sources(lead.campaign)]
    assert counts == [("savedrecs", 2), ("savedrecs (2)", 2), ("PubMed", 2)]
    assert len(fake.requests) == 1


def test_a_second_tab_a_dead_job_and_an_abandoned_upload(lead):
    lead = lead()
    lead.send(("a.ris", ris_text([paper(1)]).encode()))
    assert [lead.visitor.send_form(lead.place, **lead.form()).status_code for _ in "12"] == [
        200
    ] * 2
    assert lead.visitor.send_form(lead.place, **lead.form(source_0="Other")).status_code == 409
    assert "too late" in lead.visitor.send_form(f"{lead.place}/discard").text
    with lead.folders()[0].changing() as upload:
        upload.started_at = 0
    assert "safe to add it again" in lead.visitor.get(lead.place).text
    assert "not added yet" in lead.visitor.get(UPLOAD).text
    os.utime(lead.folders()[0].path, (0, time.time() - 25 * 3600))
    assert "not added yet" not in lead.visitor.get(UPLOAD).text and not lead.folders()
    lead.send(("a.ris", ris_text([paper(1)]).encode()))
    assert all("discarded" in lead.visitor.send_form(f"{lead.place}/discard").text for _ in "12")
    assert lead.visitor.get(lead.place).status_code == 404 and not lead.folders()


def test_every_join_is_listed_a_page_at_a_time_and_can_be_reversed(lead):
    lead = lead()
    lead.send(*((f"{n}.ris", ris_text(map(paper, range(30)), n).encode()) for n in "ab"))
    lead.add()
    place = "/organiser/duplicates"
    pages = [lead.visitor.get(place, params={"show": "joined", "page": n}).text for n in (1, 2)]
    undos = [re.findall(rf'action="({place}/\d+\?.*?)"', html.unescape(page)) for page in pages]
    assert [len(set(found)) for found in undos] == [25, 5]
    after = lead.visitor.send_form(undos[1][0], state="apart", seen="joined")
    assert after.url.params["page"] == "2" and len(contents(lead.campaign)) == 31
    assert ">Join</button>" in lead.visitor.get(f"{place}?show=apart").text
    assert lead.visitor.send_form(undos[1][0], state="doubtful", seen="joined").status_code == 409
    lead.visitor.send_form(undos[1][0], state="joined", seen="apart")
    assert len(assert_adds_up(lead.campaign)) == 30
    assert lead.visitor.get(f"{place}/{'9' * 30}").status_code == 404


def test_a_table_that_is_taken_for_one_text_can_be_given_its_format(lead):
    lead = lead()
    table = "code,story\n1,Gout hurts the owners of small cafés in the old town all the time.\n"
    lead.send(("My export.txt", table.encode()))
    assert lead.upload.parts[0].findings.firsts[0][0] == "My export"
    lead.add(format_0="csv", item_0="code", text_0="story")
    lead.add()
    assert list(contents(lead.campaign)) == ["1"]
