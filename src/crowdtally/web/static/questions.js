// Choice questions: each is shown once the answers before it lead there, and has shortcut keys.
// An exclusion may also get a reason, but never waits for one.

import { onShortcut } from "./answer.js";
import { doubles, shortcutOf } from "./controls.js";

const chosen = (group) => group.querySelector(":checked");

/** The choice in a group that a key stands for, if there is one. */
function keyed(group, event) {
  const inputs = [...group.querySelectorAll("[data-key]")];
  const keys = inputs.map((input) => input.dataset.key);
  return inputs[keys.indexOf(shortcutOf(event, keys))];
}

/** A group that is not offered holds no answer. */
function offer(group, offered) {
  group.hidden = group.disabled = !offered;
  if (!offered && chosen(group)) chosen(group).checked = false;
}

export class Questions {
  #click = null;
  #scrolledBy = null;
  #reason = null;

  constructor(form, restored, keep) {
    this.submit = form.querySelector("[data-part=submit]");
    this.questions = [...form.querySelectorAll("fieldset.question")];
    this.reasons = form.querySelector("fieldset.reasons");
    this.groups = [...this.questions, this.reasons].filter(Boolean);
    this.keep = keep;
    restored?.forEach((value, index) => {
      const inputs = this.groups[index]?.elements ?? [];
      for (const input of inputs) input.checked = input.value === value;
    });
    for (const group of this.groups) {
      group.addEventListener("click", (event) => this.#clicked(event));
      group.addEventListener("change", () => this.#changed());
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
      const latest = this.groups.findLast(chosen);
      if (latest) chosen(latest).checked = false;
    } else {
      const reason = this.reasons?.hidden === false && keyed(this.reasons, event);
      const input = keyed(this.#current, event) ?? reason;
      if (!input) return;
      input.checked = input !== this.#reason;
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
    if (input && input === this.#reason) return this.#dropReason(event);
    if (!input || input === event.target) return;
    // Firefox would drop a click on a label if the mouse slipped by a few pixels.
    event.preventDefault();
    input.click();
  }

  /** A reason is optional, so a second click takes it back, unless that only doubles the first. */
  #dropReason(event) {
    if (event.target !== this.#reason) event.preventDefault(); // The label would choose it again.
    if (event.detail > 1) return;
    this.#reason.checked = false;
    this.#changed();
  }

  #changed() {
    this.#show();
    this.keep(this.groups.map((group) => chosen(group)?.value));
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
      offer(question, reached);
      answers.set(question.dataset.name, chosen(question)?.dataset.countsAs);
    }
    if (this.reasons) {
      offer(this.reasons, chosen(this.questions[0])?.value === this.reasons.dataset.after);
      this.#reason = chosen(this.reasons);
    }
    const current = this.#current;
    for (const question of this.questions) question.classList.toggle("current", question === current);
    this.submit.disabled = !this.#asked.every(chosen);
  }
}
