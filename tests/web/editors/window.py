"""A browser's window, worked by mouse, finger and keyboard in the same way in every engine."""

import json
import subprocess

from tests.web.editors.engines import eventually

KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "Space": " ",
    "End": "\ue010",
    "Left": "\ue012",
    "Up": "\ue013",
    "Right": "\ue014",
    "Down": "\ue015",
}
"""WebDriver's characters for the keys that type none."""

_ROWS = {10: "1234567890", 24: "qwertyuiop[]", 38: "asdfghjkl", 52: "zxcvbnm"}
KEY_CODES = {"Control": 37, "AltGr": 92} | {
    key: code for first, row in _ROWS.items() for code, key in enumerate(row, first)
}
"""X's codes for the places of an American keyboard's keys."""

_DOWN = {"type": "pointerDown", "button": 0}
_UP = {"type": "pointerUp", "button": 0}

# The pointer's clock stands still within a gesture and leaps between two, so that a busy machine
# cannot make a tap a rest, nor a quick one make two clicks a double click.
WATCH = """
    window.watched = { faults: [], clock: 0, rest: 0, keysUp: 0 };
    const stamp = (event) => Object.defineProperty(event, "timeStamp", { value: watched.clock });
    for (const type of ["pointerdown", "pointerup", "click"]) addEventListener(type, stamp, true);
    addEventListener("error", (event) => watched.faults.push(event.message));
    addEventListener("securitypolicyviolation", (event) => watched.faults.push(event.type));
    addEventListener("pointerdown", () => (watched.clock += watched.rest));
    addEventListener("keyup", () => watched.keysUp++, true);
"""


def _to(point):
    x, y = map(round, point)
    return {"type": "pointerMove", "x": x, "y": y, "duration": 0}


class Window:
    def __init__(self, send, environment):
        self.send = send
        self.environment = environment

    def open(self, url, narrow=False):
        """No engine's window gets under 450 pixels, but a phone's layout begins at 576."""
        width = 500 if narrow else 1200
        self.send("SetWindowRect", width=width, height=800)
        eventually(lambda: abs(self.value("innerWidth") - width) < 50)
        self._go(url)
        self.run(WATCH)

    def leave(self):
        """Forget the page and its drafts, and return the errors that it met."""
        faults = self.value("window.watched?.faults ?? []")
        self.run("localStorage.clear()")
        self._go("about:blank")
        return faults

    def run(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=arguments)

    def value(self, expression):
        return self.run(f"return {expression}")

    def each(self, selector, expression, text=None):
        """Evaluate an expression for each shown `node` that matches, and begins with `text`."""
        script = f"""
            const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)]
              .filter((node) => node.checkVisibility())
              .filter((node) => node.textContent.trim().startsWith(text ?? ""))
              .map((node) => {expression});
        """
        return self.run(script, selector, text)

    def texts(self, selector):
        return self.each(selector, "node.textContent.trim()")

    def boxes(self, selector, text=None):
        return self.each(selector, "node.getBoundingClientRect().toJSON()", text)

    def centre(self, selector, text=None):
        box = self.boxes(selector, text)[0]
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def word(self, text):
        return self.centre("[data-token]", text)

    def enabled(self, button):
        return self.each("button", "!node.disabled", button)[0]

    @property
    def marks(self):
        """What would be submitted, cut from the text by Python's code points."""
        text = json.loads(self.value("document.querySelector('[data-part=data]').text"))["text"]
        return [text[span["start"] : span["end"]] for span in self.spans]

    @property
    def spans(self):
        return json.loads(self.value("document.querySelector('[name=spans]').value"))

    @property
    def answers(self):
        return self.each(".question :checked", "node.value")

    def click(self, point, times=1, **how):
        self._point([_to(point), *[_DOWN, _UP] * times], **how)

    def drag(self, start, *stops, rest=0, **how):
        """Press, stay still for `rest` milliseconds, move through the stops, and let go."""
        pause = {"type": "pause", "duration": rest}
        self._point([_to(start), _DOWN, pause, *map(_to, stops), _UP], rest=rest, **how)

    def press(self, *chords):
        """Press keys in turn, such as `"a"` and `"Control+Enter"`."""
        actions = []
        for chord in chords:
            keys = [KEYS.get(key, key) for key in chord.split("+")]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._perform("key", actions)

    def strike(self, layout, *keys):
        """Press keys together on a keyboard with a layout. `keys` are those of `KEY_CODES`.

        WebDriver's keyboard is always American, so these go through the X server.
        """
        released = self.value("watched.keysUp") + len(keys)
        chord = "+".join(str(KEY_CODES[key]) for key in keys)
        self._on_screen("setxkbmap", layout)
        self._on_screen("xdotool", "mousemove", "20", "400", "key", chord)
        eventually(lambda: self.value("watched.keysUp") >= released)
        self._on_screen("setxkbmap", "us")

    def _go(self, url):
        """WebKit's driver may answer before the page has loaded."""
        self.run("window.leaving = true")
        self.send("Navigate", url=url)
        eventually(lambda: self.value("!window.leaving && document.readyState === 'complete'"))

    def _point(self, actions, by="mouse", held=None, rest=0):
        """Make one gesture with the `mouse` or by `touch`, perhaps with a key held."""
        self.run(f"watched.clock += 5000; watched.rest = {rest}")
        if held:
            self._perform("key", [{"type": "keyDown", "value": KEYS[held]}])
        self._perform("pointer", actions, pointerType=by)
        if held:
            self._perform("key", [{"type": "keyUp", "value": KEYS[held]}])

    def _on_screen(self, *command):
        subprocess.run(command, env=self.environment, check=True)

    def _perform(self, kind, actions, **parameters):
        name = parameters.get("pointerType", kind)
        source = {"type": kind, "id": name, "parameters": parameters, "actions": actions}
        self.send("PerformActions", actions=[source])
