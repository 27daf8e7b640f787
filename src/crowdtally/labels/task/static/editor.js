// Choice questions: each is shown once the answers before it lead there, and has shortcut keys.

import { onShortcut, startEditor } from "../answer.js";
import { doubles, shortcutOf } from "../controls.js";

const chosen = (question) => question.querySelector(":checked");

class Questions {
  #click = null;
  #scrolledBy = null;

  constructor(form, restored, keep) {
    this.submit = form.querySelector("[data-part=submit]");
    this.questions = [...form.querySelectorAll("fieldset.question")];
    this.keep = keep;
    restored?.forEach((value, index) => {
      const inputs = this.questions[index]?.elements ?? [];
      for (const input of inputs) input.checked = input.value === value;
    });
    for (const question of this.questions) {
      question.addEventListener("click", (event) => this.#clicked(event));
      question.addEventListener("change", () => this.#changed());
    }
    onShortcut(form, (event) => this.#press(event));
    this.#show();
  }

  /** An open question takes the focus itself: a ring around its first choice would suggest it. */
  focus() {
    (chosen(this.#current) ?? this.#current).focus({ preventScroll: true });
  }

  get #asked() {
    return this.questions.filter((question) => !question.hidden);
  }

  /** The question that a key answers: the first that is open, or else the last. */
  get #current() {
    return this.#asked.find((question) => !chosen(question)) ?? this.#asked.at(-1);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") return this.#enter(event);
    if (event.key === "Backspace") {
      const latest = this.#asked.findLast(chosen);
      if (latest) chosen(latest).checked = false;
    } else {
      const inputs = [...this.#current.querySelectorAll("[data-key]")];
      const keys = inputs.map((input) => input.dataset.key.toLowerCase());
      const keyed = inputs[keys.indexOf(shortcutOf(event, keys))];
      if (!keyed) return;
      keyed.checked = true;
    }
    event.preventDefault();
    this.#changed();
    this.focus();
    this.#current.scrollIntoView({ block: "nearest" });
  }

  /** Enter submits wherever a click has left the focus, unless that has its own use for it. */
  #enter(event) {
    if (event.target.matches("a, button, summary")) return;
    event.preventDefault();
    this.submit.click();
  }

  #clicked(event) {
    if (!event.detail) return; // A key or a script made this click.
    // The second half of a double click must not answer a question that scrolled under it.
    if (doubles(event, this.#scrolledBy)) return event.preventDefault();
    this.#click = event;
    const input = event.target.closest("label")?.control;
    if (!input || input === event.target) return;
    // Firefox would drop a click on a label if the mouse slipped by a few pixels.
    event.preventDefault();
    input.click();
  }

  #changed() {
    this.#show();
    this.keep(this.questions.map((question) => chosen(question)?.value));
    if (chosen(this.#current)) return;
    const before = scrollY;
    this.#current.scrollIntoView({ block: "nearest" });
    if (scrollY !== before) this.#scrolledBy = this.#click;
  }

  #show() {
    const answers = new Map();
    for (const question of this.questions) {
      const conditions = Object.entries(JSON.parse(question.dataset.when));
      const reached = conditions.every(([name, leading]) => leading.includes(answers.get(name)));
      question.hidden = question.disabled = !reached;
      if (!reached && chosen(question)) chosen(question).checked = false;
      if (chosen(question)) answers.set(question.dataset.name, chosen(question).value);
    }
    const current = this.#current;
    for (const question of this.questions) question.classList.toggle("current", question === current);
    this.submit.disabled = !this.#asked.every(chosen);
  }
}

startEditor(Questions);
