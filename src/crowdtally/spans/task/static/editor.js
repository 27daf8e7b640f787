// The highlighter: joins the text, the marks, the controls around them and the form they fill.

import { startEditor } from "../answer.js";
import { listenToKeyboard } from "./keyboard.js";
import { Marks } from "./marks.js";
import { arrangeNames } from "./names.js";
import { listenToPointer } from "./pointer.js";
import { selectionOf } from "./selection.js";
import { Text } from "./text.js";

class Highlighter {
  cursor = 0;
  selection = null;
  latest = null;

  constructor(form, restored, keep) {
    this.form = form;
    const data = JSON.parse(this.#part("data").textContent);
    this.labels = data.labels;
    this.text = new Text(this.#part("text"), data);
    const drafted = restored?.filter((mark) => this.labels.includes(mark.label));
    this.marks = new Marks(drafted ?? data.marks);
    this.marks.addEventListener("change", () => {
      this.latest = null;
      keep(this.marks.list);
      this.#show();
    });
    this.#part("undo").addEventListener("click", () => this.undo());
    this.#part("redo").addEventListener("click", () => this.redo());
    form.addEventListener("keydown", (event) => {
      // Enter on a label would otherwise press the form's first button, "Nothing to mark".
      if (event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
    });
    form.addEventListener("submit", () => this.markSelection(), { capture: true });
    addEventListener("resize", () => arrangeNames(this.text.element));
    listenToPointer(this);
    listenToKeyboard(this);
    this.#show();
  }

  focus() {
    this.text.element.focus({ preventScroll: true });
  }

  get label() {
    return this.form.querySelector("[name=label]:checked")?.value ?? this.labels[0];
  }

  pickLabel(index) {
    const button = this.form.querySelectorAll("[name=label]")[index];
    if (!button) return;
    button.checked = true;
    this.choose(this.selection && { ...this.selection, label: this.label });
    this.say(`Label ${this.label}`);
  }

  select(anchor, head, { snap }) {
    this.choose(selectionOf(this.text, this.marks, anchor, head, snap));
  }

  /** Preview a selection, or nothing. Submit would mark it, so it counts as an answer. */
  choose(selection) {
    this.selection = selection;
    const { labels, cursor } = this;
    const label = selection?.label ?? this.label;
    this.text.paint({ marks: this.marks.list, labels, choosing: selection?.range, label, cursor });
    const answered = this.marks.list.length > 0 || selection !== null;
    this.#part("submit").disabled = !answered;
    this.#part("nothing").disabled = answered;
  }

  markSelection() {
    if (!this.selection) return;
    const { range, label = this.label } = this.selection;
    const mark = { ...this.text.stretch(range), label };
    this.marks.add(mark);
    this.latest = range;
    this.say(`Marked ${this.text.quote(mark)} as ${mark.label}`);
  }

  /** Remove the mark on a token, and tell whether there was one. */
  unmark(index) {
    const mark = this.marks.touching(this.text.tokens[index]);
    if (mark) this.#remove(mark);
    return Boolean(mark);
  }

  undo() {
    if (!this.marks.canUndo) return this.say("Nothing to undo");
    this.marks.undo();
    this.say(`Undone. ${this.#count()}`);
  }

  redo() {
    if (!this.marks.canRedo) return this.say("Nothing to redo");
    this.marks.redo();
    this.say(`Redone. ${this.#count()}`);
  }

  say(message) {
    this.#part("voice").textContent = message;
  }

  #remove(mark) {
    this.marks.remove(mark);
    this.say(`Removed ${this.text.quote(mark)}`);
  }

  #count() {
    const { length } = this.marks.list;
    return `${length || "No"} mark${length === 1 ? "" : "s"}`;
  }

  #part(name) {
    return this.form.querySelector(`[data-part=${name}]`);
  }

  #show() {
    const { list, canUndo, canRedo } = this.marks;
    this.choose(null);
    this.form.elements.spans.value = JSON.stringify(list);
    this.#part("undo").disabled = !canUndo;
    this.#part("redo").disabled = !canRedo;
    this.#part("count").textContent = this.#count();
    this.#part("list").replaceChildren(...list.map((mark, index) => this.#row(mark, index)));
    arrangeNames(this.text.element);
  }

  #row(mark, index) {
    const row = this.#part("row").content.firstElementChild.cloneNode(true);
    const quote = this.text.quote(mark);
    const refocus = (selector) => {
      const rows = this.#part("list").children;
      const next = (rows[index] ?? rows[index - 1])?.querySelector(selector);
      (next ?? this.text.element).focus({ preventScroll: true });
    };
    row.querySelector("span").textContent = quote;
    const [button, select] = [row.querySelector("button"), row.querySelector("select")];
    button.setAttribute("aria-label", `Remove ${quote}`);
    button.addEventListener("click", () => {
      this.#remove(mark);
      refocus("button");
    });
    if (select) {
      select.value = mark.label;
      select.setAttribute("aria-label", `Label of ${quote}`);
      select.addEventListener("change", () => {
        this.marks.relabel(mark, select.value);
        refocus("select");
      });
    }
    return row;
  }
}

startEditor(Highlighter);
