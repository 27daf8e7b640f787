"""The forms of the settings, and what they do to the campaign's files."""

import difflib
import re
import stat
import tomllib

import pytest

from crowdtally.campaign.settings_file import setting_names
from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.kinds import task_settings
from crowdtally.web.organiser import settings
from tests.web.forms import SETTINGS, OpenForm
from tests.web.sites import Visitor, organiser, serving
from tests.web.sites import create_campaign as create


class Desk:
    """A signed-in organiser, and the file of a campaign that is still as its template wrote it."""

    def __init__(self, site):
        self.site, self.visitor = site, organiser(site)
        self.file = site.campaign.folder / "campaign.toml"
        self.before = self.file.read_text()

    def open(self, section):
        return OpenForm(self.visitor, section)

    @property
    def sections(self):
        links = re.findall(rf'href="{SETTINGS}/(\w+)"', self.visitor.get(SETTINGS).text)
        return sorted(set(links) - {"template"})

    @property
    def values(self):
        return tomllib.loads(self.file.read_text())

    @property
    def changes(self):
        lines = difflib.ndiff(self.before.splitlines(), self.file.read_text().splitlines())
        return [line for line in lines if line[0] in "+-"]


@pytest.fixture
def desk(tmp_path, request):
    create(tmp_path, getattr(request, "param", "citation-screening")).close()
    with serving(tmp_path) as site:
        yield Desk(site)


galaxies = pytest.mark.parametrize("desk", ["galaxy-questions"], indirect=True)


@pytest.mark.parametrize("desk", TEMPLATES, indirect=True)
def test_every_setting_has_a_control_and_an_untouched_form_writes_nothing(desk):
    files = sorted(desk.file.parent.glob("*.[tm][od]*"))
    stamps, controls = [file.stat().st_ino for file in files], set()
    for section in desk.sections:
        form = desk.open(section)
        assert form.send().is_saved, section
        for action in re.findall(r'value="(add .+?)"', form.text):
            form.send(action=action)
        controls |= {re.sub(r"\.\d+", "", name) for name in re.findall(r'name="(.+?)"', form.text)}
    assert len(files) == 3 and [file.stat().st_ino for file in files] == stamps
    names = setting_names()
    leaves = {name for name in names if not any(other.startswith(f"{name}.") for other in names)}
    other_kinds = task_settings().keys() - desk.values.keys()
    assert {name for name in leaves - controls if name.split(".")[0] not in other_kinds} == {
        "database.url"
    }


def test_a_save_changes_only_its_own_lines(desk):
    desk.file.chmod(0o640)
    assert desk.open("pay").send({"pay.reading": "0.075", "pay.budget": "250"}).is_saved
    assert desk.open("gold").send({"gold.share": "12.5 %", "database.url": "x"}).is_saved
    assert desk.open("policy").send({"newcomers.joins_per_hour": ""}).is_saved
    assert [change.split("  ")[0] for change in desk.changes] == [
        *("- share = 0.1", "+ share = 0.125"),
        *("- joins_per_hour = 60", "+ # joins_per_hour = 60"),
        *("- reading = 0.06", "+ reading = 0.075"),
        *("- # budget = 600", "+ budget = 250"),
    ]
    assert desk.changes[-1].endswith("# No work is handed out beyond this total.")
    assert stat.S_IMODE(desk.file.stat().st_mode) == 0o640


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_keeps_its_encoding_and_line_ends(desk, encoding):
    text = desk.before.replace("\n", "\r\n")
    desk.file.write_bytes(text.encode(encoding))
    assert desk.open("pay").send({"pay.currency": "EUR"}).is_saved
    assert desk.file.read_bytes() == text.replace('"USD"', '"EUR"').encode(encoding)


def test_bad_values_are_marked_and_all_that_was_typed_is_kept(desk):
    typed = {"pay.currency": "euro", "pay.reading": "0,06", "pay.survey": "", "pay.budget": "-1"}
    form = desk.open("pay").send(typed)
    assert [form.sent[name] for name in typed] == [[value] for value in typed.values()]
    assert "Three capital letters" in form.fault("pay.currency")
    assert "no comma" in form.fault("pay.reading")
    assert form.fault("pay.survey") == "Fill this in."
    assert form.fault("pay.budget") == "It should be 0 or more."
    assert desk.open("gold").send({"gold.share": "60"}).fault("gold.share").endswith("50% or less.")
    for name, value, words in [
        ("questions.0.keys", "i", "one key for each choice"),
        ("questions.0.keys", "in ex", "single characters"),
        ("questions.0.choices", "Include\ninclude", "twice"),
        ("questions.0.choices", "Include", "2 or more"),
        ("questions.0.positive", "Perhaps", "no longer in the list"),
    ]:
        assert words in desk.open("task").send({name: value}).fault(name)
    adaptive = {"work.policy": "adaptive", "adaptive.min_readings": "9"}
    assert "“Fewest readings" in desk.open("policy").send(adaptive).fault("adaptive.min_readings")
    assert desk.changes == []


def test_text_stays_text_in_the_file_the_form_and_the_preview(desk):
    odd = '"""\\ </textarea><script>alert(1)</script>\n[database]\nurl = \'é😀\' # "'
    form = desk.open("about").send({"title": '<b>"T"</b>\x1b', "description": f"**Hi**\n{odd}"})
    assert (desk.values["title"], desk.values["description"]) == ('<b>"T"</b>', f"**Hi**\n{odd}")
    assert "database" not in desk.values
    assert "<strong>Hi</strong>" in form.reply.text and "<script>al" not in form.reply.text
    preview = desk.open("consent").send({"consent": "# Rights"}, "follow")
    assert "<h1>Rights</h1>" in preview.text
    assert "Rights" not in desk.visitor.get("/").text
    assert preview.send().is_saved
    assert "<h1>Rights</h1>" in desk.visitor.get("/").text
    assert (desk.file.parent / "consent.md").read_text() == "# Rights\n"


@galaxies
def test_questions_are_added_moved_and_removed(desk):
    form = desk.open("task").send(action="up questions.3").send(action="add questions")
    assert "Fill this in." in form.send().fault("questions.4.name")
    new = {"name": "odd", "text": "Odd?", "choices": "Yes\r\n\r\n No "}
    new["when"] = ['["shape", "Smooth"]', '["bar", "Yes"]', '["bar", "No"]']
    assert form.send({f"questions.4.{key}": value for key, value in new.items()}).is_saved
    questions = desk.values["questions"]
    assert [q["name"] for q in questions] == ["shape", "edge_on", "spiral", "bar", "odd"]
    when = {"shape": "Smooth", "bar": ["No", "Yes"]}
    assert questions[4] == {"name": "odd", "text": "Odd?", "choices": ["Yes", "No"], "when": when}
    assert "no earlier question" in desk.open("task").send(action="down questions.0").send().text
    assert form.send(action="remove questions.4").send(action="down questions.2").send().is_saved
    assert desk.file.read_text() == desk.before


def test_the_usual_survey_can_be_trimmed_or_emptied_and_groups_renamed(desk):
    form = desk.open("survey").send(action="remove survey.questions.0").send()
    kept = desk.values["survey"]["questions"]
    assert [q["name"] for q in kept] == ["age", "occupation", "education", "motives"]
    assert kept[3]["multiple"] and len(kept[0]["choices"]) == 6
    for _ in kept:
        form.send(action="remove survey.questions.0")
    assert form.send().is_saved and desk.values["survey"]["questions"] == []
    form = desk.open("groups")
    assert "twice" in form.send({"groups.0.name": "expert"}).fault("groups.1.name")
    form.send({"groups.0.name": "first.year", "groups.0.reading": "-2"})
    assert "no longer in the list" in form.fault("recruiting.group")
    assert "0 or more" in form.fault("groups.0.reading")
    assert form.send({"groups.0.reading": "", "recruiting.group": "first.year"}).is_saved
    assert desk.values["groups"] == {"first.year": {}, "expert": {"reading": 0.5}}


def test_two_organisers_in_one_section_are_told_and_in_two_both_land(desk):
    first, second, elsewhere = desk.open("pay"), desk.open("pay"), desk.open("quiz")
    assert first.send({"pay.reading": "0.10", "pay.budget": "100"}).is_saved
    second.send({"pay.reading": "0.20", "pay.survey": "0.30"})
    assert "Somebody else changed" in second.text and "what they saved" in second.text
    assert desk.values["pay"] == {"currency": "USD", "reading": 0.1, "survey": 0.06, "budget": 100}
    assert elsewhere.send({"quiz.pass_mark": "60"}).is_saved
    assert second.send().is_saved
    assert desk.values["pay"] == {"currency": "USD", "reading": 0.2, "survey": 0.3, "budget": 100}
    assert desk.values["quiz"]["pass_mark"] == 0.6


def test_an_edit_by_hand_is_not_overwritten(desk):
    form, file = desk.open("instructions"), desk.file.with_name("instructions.md")
    file.write_text("By hand")
    assert "Somebody else changed" in form.send({"instructions": "By form"}).text
    assert (file.read_text(), form.sent["instructions"]) == ("By hand", ["By form"])
    form = desk.open("pay")
    desk.file.write_text(broken := desk.before.replace("[pay]", "[pay"))
    assert "Mend or discard" in form.send({"pay.budget": "5"}).text
    assert re.search(r"campaign.toml, line \d+: This is not valid TOML", form.text)
    assert desk.file.read_text() == broken and str(desk.file.parent) not in form.text
    desk.visitor.send_form(f"{SETTINGS}/discard")
    assert desk.file.read_text() == desk.before
    assert form.send().is_saved


def test_a_form_that_is_sent_twice_does_its_work_once(desk):
    form = desk.open("quiz").send(action="remove quiz.questions.1")
    sent = form.send(action="add quiz.questions").sent
    sent |= {"quiz.questions.4.text": "New", "quiz.questions.4.answer": "false"}
    for _ in range(2):
        assert "Saved" in desk.visitor.post(form.path, data=sent).text
    statements = desk.values["quiz"]["questions"]
    assert (len(statements), statements[-1]) == (5, {"text": "New", "answer": False})


def test_changing_the_samples_choices_removes_them_and_says_so(desk):
    changes = {"questions.0.choices": "Keep\nDrop", "questions.0.positive": "Keep"}
    assert "so they have been removed" in desk.open("task").send(changes).text
    assert desk.visitor.get("/api/v1/campaign").json()["questions"][0]["positive"] == "Keep"


def test_odd_forms_are_refused_and_only_the_organiser_gets_in(desk):
    for action in "add", "add title", "add questions.0", "up questions.7", "remove questions.²":
        assert desk.open("task").send(action=action).sent["questions"] == ["0"]
    odd = {"questions": ["9", "x"], "questions.0.when": ["[", '["\\ud800", "a"]', "[1, 2]"]}
    assert not desk.open("task").send(odd | {"seen": []}).is_saved
    assert desk.visitor.get(f"{SETTINGS}/database").status_code == 404
    assert desk.visitor.post(f"{SETTINGS}/about", data={"title": "Mine"}).status_code == 403
    stranger = Visitor(desk.site.url)
    for route in settings.router.routes:
        send = stranger.send_form if "POST" in route.methods else stranger.get
        assert send(route.path.replace("{name}", "about")).url.path == "/organiser/sign-in"
    assert desk.changes == []


def test_a_quiz_that_changed_while_it_was_open_is_not_marked(desk):
    ada = Visitor(desk.site.url)
    ada.send_form("/join", agree="on")

    def answered(key):
        hidden = re.findall(r'type="hidden" name="(.+?)" value="(.*?)"', ada.get("/work").text)
        return dict(hidden) | {f"statement-{n}": str(true).lower() for n, true in enumerate(key)}

    first, second, *rest = desk.site.quiz_key
    old = answered([first, second, *rest])
    assert desk.open("quiz").send(action="up quiz.questions.1").send().is_saved
    assert "changed the questions" in ada.post("/work/quiz", data=old).text
    ada.post("/work/quiz", data=answered([second, first, *rest]))
    assert "A little about you" in ada.get("/work").text


@galaxies
def test_an_answer_is_refused_if_its_questions_moved_but_not_if_they_were_reworded(desk):
    ada = Visitor(desk.site.url, desk.site.qualified("ada")[1])
    sent = {f"answer-{n}": choice for n, choice in enumerate(["Disk", "No", "Yes", "No"])}
    sent["asked"] = re.search(r'name="asked" value="(.+?)"', ada.first.text)[1]
    form = desk.open("task").send(action="up questions.3").send()
    assert "changed the questions" in ada.submit(ada.first, **sent).text
    assert form.send(action="up questions.3").send({"questions.0.text": "Which shape?"}).is_saved
    assert ada.submit(ada.first, **sent).status_code == 200
