// Choice questions: each is shown once the answers before it lead there, and has shortcut keys.

import { onShortcut, startEditor } from "../answer.js";

const chosen = (question) => question.querySelector(":checked");

class Questions {
  constructor(form, restored, keep) {
    this.submit = form.querySelector("[data-part=submit]");
    this.questions = [...form.querySelectorAll("fieldset.question")];
    this.keep = keep;
    restored?.forEach((value, index) => {
      const inputs = this.questions[index]?.elements ?? [];
      for (const input of inputs) input.checked = input.value === value;
    });
    form.addEventListener("change", () => this.#changed());
    onShortcut(form, (event) => this.#press(event));
    this.#show();
  }

  /** An open question takes the focus itself: a ring around its first choice would suggest it. */
  focus(preventScroll = true) {
    (chosen(this.#current) ?? this.#current).focus({ preventScroll });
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
    if (event.key === "Backspace") {
      const latest = this.#asked.findLast(chosen);
      if (latest) chosen(latest).checked = false;
    } else {
      const keyed = [...this.#current.querySelectorAll("input")].find(
        (input) => input.dataset.key?.toLowerCase() === event.key.toLowerCase(),
      );
      if (!keyed) return;
      keyed.checked = true;
    }
    event.preventDefault();
    this.#changed();
    this.focus(false);
  }

  #changed() {
    this.#show();
    this.keep(this.questions.map((question) => chosen(question)?.value));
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
