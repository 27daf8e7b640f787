// The highlighter by keyboard alone. Every move is announced, for screen readers.

import { onShortcut } from "../answer.js";
import { shortcutOf } from "../controls.js";

const DIGITS = [..."123456789"];

export function listenToKeyboard(highlighter) {
  const { text, marks } = highlighter;
  const { element } = text;
  let anchor = 0;

  function destination(key, { ctrlKey, altKey }) {
    const { cursor } = highlighter;
    const paragraph = text.tokens[cursor].node.parentElement;
    const forward = getComputedStyle(paragraph).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
    const firsts = marks.list.map((mark) => text.range(mark)[0]);
    switch (key) {
      case "ArrowLeft":
      case "ArrowRight":
        if (!ctrlKey && !altKey) return cursor + (key === forward ? 1 : -1);
        if (key === forward) return text.sentence(cursor)[1] + 1;
        return text.sentence(Math.max(cursor - 1, 0))[0];
      case "ArrowUp":
        return text.nextLine(cursor, -1);
      case "ArrowDown":
        return text.nextLine(cursor, 1);
      case "Home":
        return 0;
      case "End":
        return Infinity;
      case "]":
        return firsts.find((first) => first > cursor) ?? cursor;
      case "[":
        return firsts.findLast((first) => first < cursor) ?? cursor;
    }
  }

  function move(to, selecting) {
    if (!highlighter.selection) anchor = highlighter.cursor;
    highlighter.cursor = Math.min(Math.max(to, 0), text.tokens.length - 1);
    if (selecting) highlighter.select(anchor, highlighter.cursor, { snap: false });
    else highlighter.choose(null);
    const token = text.tokens[highlighter.cursor];
    token.node.scrollIntoView({ block: "nearest" });
    const [mark, range] = [marks.touching(token), highlighter.selection?.range];
    if (range) highlighter.say(`Selected ${text.quote(text.stretch(range))}`);
    else highlighter.say(text.quote(token) + (mark ? `, marked ${mark.label}` : ""));
  }

  function toggle() {
    const { cursor, selection } = highlighter;
    if (!selection) {
      if (highlighter.unmark(cursor)) return;
      highlighter.select(cursor, cursor, { snap: false });
    }
    highlighter.markSelection();
  }

  function act(key) {
    const { cursor } = highlighter;
    if (key === " " || key === "Enter") toggle();
    else if (key === "Delete" || key === "Backspace") highlighter.unmark(cursor);
    else if (key === "s") highlighter.say(text.quote(text.stretch(text.sentence(cursor))));
    else return false;
    return true;
  }

  element.addEventListener("keydown", (event) => {
    if (!text.tokens.length || event.metaKey) return;
    const key = shortcutOf(event, ["[", "]", "s"]) ?? event.key;
    const to = destination(key, event);
    if (to !== undefined) move(to, event.shiftKey);
    else if (event.ctrlKey || !act(key)) return;
    event.preventDefault();
    element.classList.add("by-keyboard");
  });

  element.addEventListener("keyup", (event) => {
    if (event.key === "Tab") element.classList.add("by-keyboard");
  });

  onShortcut(highlighter.form, (event) => {
    if (event.defaultPrevented || event.altKey) return;
    if (event.target.matches("select")) return;
    const command = event.ctrlKey || event.metaKey;
    const key = shortcutOf(event, command ? ["y", "z"] : DIGITS);
    if (!key) return;
    event.preventDefault();
    if (!command) highlighter.pickLabel(DIGITS.indexOf(key));
    else if (key === "z" && !event.shiftKey) highlighter.undo();
    else highlighter.redo();
  });
}
