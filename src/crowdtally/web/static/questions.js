// Choice questions: each is shown once the answers before it lead there, and has shortcut keys.
// An exclusion may also get a reason, but never waits for one.
// A question of class `ticks` has checkboxes. It keeps the keys until Enter, or the focus, moves on.

import { onShortcut } from "./answer.js";
import { doubles, shortcutOf } from "./controls.js";

const chosen = (group) => group.querySelector(":checked");
const allChosen = (group) => [...group.querySelectorAll(":checked")];
const takesTicks = (group) => group.matches(".ticks");
const isNone = (input) => input.matches(".none input");

/** "None of these" and the other ticks exclude each other. The one just made stays. */
function keepCompatible(group, input) {
  if (!input.checked) return;
  for (const other of allChosen(group)) other.checked = isNone(other) === isNone(input);
}

/** The choice in a group that a key stands for, if there is one. */
function keyed(group, event) {
  const inputs = [...group.querySelectorAll("[data-key]")];
  const keys = inputs.map((input) => input.dataset.key);
  return inputs[keys.indexOf(shortcutOf(event, keys))];
}

/** A group that is not offered holds no answer. */
function offer(group, offered) {
  group.hidden = group.disabled = !offered;
  if (!offered) for (const input of allChosen(group)) input.checked = false;
}

export class Questions {
  #click = null;
  #scrolledBy = null;
  #reason = null;
  #ticking = null;

  constructor(form, restored, keep) {
    this.submit = form.querySelector("[data-part=submit]");
    this.questions = [...form.querySelectorAll("fieldset.question")];
    this.reasons = form.querySelector("fieldset.reasons");
    this.groups = [...this.questions, this.reasons].filter(Boolean);
    this.keep = keep;
    restored?.forEach((value, index) => {
      const inputs = this.groups[index]?.elements ?? [];
      for (const input of inputs) input.checked = [value].flat().includes(input.value);
    });
    for (const group of this.groups) {
      group.addEventListener("click", (event) => this.#clicked(event));
      group.addEventListener("change", (event) => this.#changed(event.target));
      group.addEventListener("focusin", () => this.#entered(group));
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

  /** The question that a key answers: one being ticked, the first that is open, or else the last. */
  get #current() {
    if (this.#ticking?.hidden === false) return this.#ticking;
    return this.#asked.find((question) => !chosen(question)) ?? this.#asked.at(-1);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") return this.#enter(event);
    const input = event.key === "Backspace" ? this.#latest : this.#keyed(event);
    if (!input && event.key !== "Backspace") return;
    event.preventDefault();
    const isBox = input?.type === "checkbox";
    if (isBox && event.repeat) return;
    if (input) input.checked = isBox ? !input.checked : event.key !== "Backspace" && input !== this.#reason;
    this.#changed(input);
    // With the focus on a box, a screen reader says whether it is now ticked.
    if (isBox) return input.focus();
    this.focus();
    this.#current.scrollIntoView({ block: "nearest" });
  }

  /** The choice that Backspace takes back. */
  get #latest() {
    const group = this.#ticking && chosen(this.#ticking) ? this.#ticking : this.groups.findLast(chosen);
    return group && allChosen(group).at(-1);
  }

  #keyed(event) {
    const reason = this.reasons?.hidden === false && keyed(this.reasons, event);
    return keyed(this.#current, event) ?? (reason || undefined);
  }

  /**
   * Enter goes on from ticks to any open question. Otherwise it submits, wherever a click has left
   * the focus, unless that has its own use for it.
   */
  #enter(event) {
    if (event.target.matches("a, button, summary")) return;
    event.preventDefault();
    if (!this.#ticking || !this.submit.disabled) return this.submit.click();
    this.#ticking = null;
    this.#show();
    this.focus();
    this.#current.scrollIntoView({ block: "nearest" });
  }

  #entered(group) {
    if (!this.#ticking && !takesTicks(group)) return;
    this.#ticking = takesTicks(group) ? group : null;
    this.#show();
  }

  #clicked(event) {
    if (!event.detail) return; // A key or a script made this click.
    // The second half of a double click must not answer a question that scrolled under it.
    if (doubles(event, this.#scrolledBy)) return event.preventDefault();
    this.#click = event;
    const input = event.target.closest("label")?.control;
    if (input?.type === "checkbox" && event.detail > 1) return event.preventDefault(); // It would untick.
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

  #changed(input) {
    this.#ticking = input?.closest(".ticks") ?? null;
    if (this.#ticking) keepCompatible(this.#ticking, input);
    this.#show();
    const values = (group) => allChosen(group).map((each) => each.value);
    this.keep(this.groups.map((group) => (takesTicks(group) ? values(group) : values(group)[0])));
    if (this.#ticking || chosen(this.#current)) return;
    const before = scrollY;
    this.#current.scrollIntoView({ block: "nearest" });
    if (scrollY !== before) this.#scrolledBy = this.#click;
  }

  #show() {
    const answers = new Map();
    for (const question of this.questions) {
      const conditions = Object.entries(JSON.parse(question.dataset.when));
      const leadsOn = ([name, leading]) => answers.get(name).some((each) => leading.includes(each));
      offer(question, conditions.every(leadsOn));
      answers.set(question.dataset.name, allChosen(question).map((input) => input.dataset.countsAs));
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
