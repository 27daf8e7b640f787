// The highlighter by keyboard alone. Every move is announced, for screen readers.

import { onShortcut } from "../answer.js";
import { ordered } from "./pointer.js";

export function listenToKeyboard(highlighter) {
  const { text, marks } = highlighter;
  const { element } = text;
  let anchor = null;

  function destination({ key, ctrlKey, altKey }) {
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
    anchor = selecting ? (highlighter.choosing ? anchor : highlighter.cursor) : null;
    highlighter.cursor = Math.min(Math.max(to, 0), text.tokens.length - 1);
    highlighter.choose(selecting ? ordered(anchor, highlighter.cursor) : null);
    const token = text.tokens[highlighter.cursor];
    token.node.scrollIntoView({ block: "nearest" });
    const mark = marks.touching(token);
    if (selecting) highlighter.say(`Selected ${text.quote(text.stretch(highlighter.choosing))}`);
    else highlighter.say(text.quote(token) + (mark ? `, marked ${mark.label}` : ""));
  }

  function act(key) {
    const { cursor, choosing } = highlighter;
    if (key === " " || key === "Enter") {
      highlighter.choose(null);
      if (choosing || !highlighter.unmark(cursor)) highlighter.mark(choosing ?? [cursor, cursor]);
    } else if (key === "Delete" || key === "Backspace") highlighter.unmark(cursor);
    else if (key === "s") highlighter.say(text.quote(text.stretch(text.sentence(cursor))));
    else return false;
    return true;
  }

  element.addEventListener("keydown", (event) => {
    if (!text.tokens.length || event.metaKey) return;
    const to = destination(event);
    if (to !== undefined) move(to, event.shiftKey);
    else if (event.ctrlKey || !act(event.key)) return;
    event.preventDefault();
    element.classList.add("by-keyboard");
  });

  element.addEventListener("keyup", (event) => {
    if (event.key === "Tab") element.classList.add("by-keyboard");
  });

  onShortcut(highlighter.form, (event) => {
    if (event.target.matches("select, textarea, input[type=text]") || event.altKey) return;
    const key = event.key.toLowerCase();
    const command = event.ctrlKey || event.metaKey;
    if (command && (key === "y" || (key === "z" && event.shiftKey))) highlighter.redo();
    else if (command && key === "z") highlighter.undo();
    else if (!command && /^[1-9]$/.test(key)) highlighter.pickLabel(Number(key) - 1);
    else return;
    event.preventDefault();
  });
}
