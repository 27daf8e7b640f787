"""Filling in the organiser's forms as a browser without scripts would."""

import html
import re
from html.parser import HTMLParser

SETTINGS = "/organiser/settings"


class _Controls(HTMLParser):
    """The names and values that a page's controls would send."""

    def __init__(self, page):
        super().__init__()
        self.sent, self._open = {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag in ("textarea", "select"):
            self.sent[has["name"]] = [""]
            self._open = tag, has["name"]
        elif tag == "option" and "selected" in has:
            self.sent[self._open[1]] = [has["value"]]
        elif tag == "input" and (has.get("type") not in ("radio", "checkbox") or "checked" in has):
            self.sent.setdefault(has["name"], []).append(has.get("value", ""))

    def handle_endtag(self, tag):
        self._open = None if tag in ("textarea", "select") else self._open

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.sent[self._open[1]] = [data.replace("\n", "\r\n")]


class OpenForm:
    """One section's form, open in a tab. It follows the replies to what it sends."""

    def __init__(self, visitor, section):
        self.visitor, self.path = visitor, f"{SETTINGS}/{section}"
        self._show(visitor.get(self.path))

    def send(self, changes=(), action=""):
        """Save, or press the button with this `action`."""
        self._show(
            self.visitor.post(self.path, data=self.sent | dict(changes) | {"action": action})
        )
        return self

    @property
    def is_saved(self):
        return "Saved, and in use." in self.text

    def fault(self, name):
        """What is said beside a control."""
        beside = re.search(
            rf'id="{name}-notes">\s*<p class="fault"[^>]*>(.*?)</p>', self.reply.text
        )
        return beside and html.unescape(beside[1])

    def _show(self, reply):
        assert reply.status_code in (200, 422), reply.text
        self.reply, self.text = reply, html.unescape(reply.text)
        self.sent = _Controls(re.search(r'<form id="settings".*?</form>', reply.text, re.S)[0]).sent


def choose_template(visitor, template):
    seen = re.search(r'name="seen" value="(.+?)"', visitor.get(f"{SETTINGS}/template").text)[1]
    return visitor.send_form(f"{SETTINGS}/template", template=template, seen=seen)
