"""Three ways to work the pages: by mouse, by touch, and by keyboard alone."""

import json
from contextlib import contextmanager
from itertools import pairwise

from playwright.sync_api import expect


@contextmanager
def leaving(page):
    """Wait, after the block, until the page has given way to another."""
    page.evaluate("document.querySelector('main').id = 'left'")
    yield
    page.locator("#main").wait_for()
    page.wait_for_load_state()


def word(page, text):
    return page.locator("[data-token]").get_by_text(text, exact=True).first


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def document_text(page):
    return json.loads(page.locator("[data-part=data]").text_content())["text"]


def marks(page):
    """What would be submitted, cut from the text by Python's code points."""
    text, spans = document_text(page), json.loads(page.locator("[name=spans]").input_value())
    return [text[span["start"] : span["end"]] for span in spans]


class Mouse:
    phone = False

    def __init__(self, page):
        self.page = page

    def press(self, control):
        control.click()

    def button(self, name):
        """Press a button or link that leads to another page."""
        page = self.page
        control = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
        expect(control).to_be_enabled()
        with leaving(page):
            self.press(control)

    def choose(self, option):
        self.press(option)

    def toggle(self, text):
        self.press(word(self.page, text))

    def sweep(self, first, last):
        start, end = centre(word(self.page, first)), centre(word(self.page, last))
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()


class Finger(Mouse):
    phone = True

    def press(self, control):
        control.tap()

    def sweep(self, first, last):
        """A finger marks only if it sets off sideways."""
        start, end = centre(word(self.page, first)), centre(word(self.page, last))
        self.slide(start, (start[0] + 30, start[1]), end)

    def slide(self, *stops):
        """Real touch input, which the browser may take for scrolling."""
        screen = self.page.context.new_cdp_session(self.page)

        def touch(kind, *points):
            places = [{"x": x, "y": y} for x, y in points]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})

        touch("touchStart", stops[0])
        for (x, y), (next_x, next_y) in pairwise(stops):
            for share in 0.25, 0.5, 0.75, 1:
                touch("touchMove", (x + (next_x - x) * share, y + (next_y - y) * share))
        touch("touchEnd")
        screen.detach()


class Keyboard(Mouse):
    def reach(self, control):
        for _ in range(60):
            if control.evaluate("control => control === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {control}")

    def press(self, control):
        self.reach(control)
        self.page.keyboard.press("Enter")

    def choose(self, option):
        group = option.locator("xpath=ancestor::*[self::fieldset or self::form][1]")
        self.reach(group.locator("input:not([type=hidden])").first)
        self.page.keyboard.press("Space")
        while not option.is_checked():
            self.page.keyboard.press("ArrowRight")

    def walk(self, text, held=""):
        index = int(word(self.page, text).get_attribute("data-token"))
        steps = index - int(self.page.locator(".cursor").get_attribute("data-token"))
        for _ in range(abs(steps)):
            self.page.keyboard.press(held + ("ArrowRight" if steps > 0 else "ArrowLeft"))

    def toggle(self, text):
        self.walk(text)
        self.page.keyboard.press("Space")

    def sweep(self, first, last):
        self.walk(first)
        self.walk(last, "Shift+")
        self.page.keyboard.press("Space")
