// Rating questions. Steps are ordinary choices. A slider keeps its answer in a hidden choice, which
// is made only once the slider is touched, so that where it starts can never pass for a rating.

import { startEditor } from "../answer.js";
import { Questions } from "../questions.js";

class Slider {
  #beforePress = null;

  constructor(question, restored) {
    this.question = question;
    this.range = question.querySelector("[type=range]");
    this.answer = question.querySelector("[type=radio]");
    this.shown = question.querySelector(".slider-value");
    if (restored) this.answer.value = this.range.value = restored;
    this.range.addEventListener("input", () => this.#take());
    // A press that leaves the thumb where it was, or on the track in iOS, changes no value.
    this.range.addEventListener("pointerdown", (event) => {
      const { checked, value } = this.answer;
      this.#beforePress = event.button === 0 ? { checked, value } : null;
    });
    this.range.addEventListener("pointerup", (event) => {
      if (this.#beforePress) this.#settle(this.#under(event));
      this.#beforePress = null;
    });
    // A finger that lands on the track moves the thumb, even if it only meant to scroll the page.
    this.range.addEventListener("pointercancel", () => {
      Object.assign(this.answer, this.#beforePress);
      this.#beforePress = null;
      this.show();
      this.#tell();
    });
    this.range.addEventListener("keydown", (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      if (!event.repeat) this.#settle();
    });
  }

  show() {
    const { checked, value } = this.answer;
    const { min, max } = this.range;
    this.range.value = checked ? value : (Number(min) + Number(max)) / 2;
    this.question.classList.toggle("untouched", !checked);
    this.shown.textContent = checked ? value : "";
    this.range.setAttribute("aria-valuetext", checked ? value : "Not answered");
  }

  #take() {
    this.answer.value = this.range.value;
    this.answer.checked = true;
    this.show();
  }

  #settle(place) {
    if (this.answer.checked) return;
    if (place) this.range.value = place;
    this.#take();
    this.#tell();
  }

  #tell() {
    this.range.dispatchEvent(new Event("change", { bubbles: true }));
  }

  #under({ clientX }) {
    const { left, width } = this.range.getBoundingClientRect();
    const { min, max } = this.range;
    return String(Number(min) + ((clientX - left) / width) * (max - min));
  }
}

startEditor(class {
  constructor(form, restored, keep) {
    this.form = form;
    const sliders = [...form.querySelectorAll("fieldset.question")].flatMap((question, index) =>
      question.matches(".slider") ? [new Slider(question, restored?.[index])] : [],
    );
    const show = () => sliders.forEach((slider) => slider.show());
    this.questions = new Questions(form, restored, (draft) => {
      show();
      keep(draft);
    });
    show();
    // After a key has answered a question, the arrows should move the slider that follows it.
    form.addEventListener("focusin", ({ target }) => {
      if (target.matches(".slider")) target.querySelector("[type=range]").focus({ preventScroll: true });
    });
  }

  focus() {
    this.questions.focus();
    this.form.querySelector(".slider.current [type=range]")?.focus({ preventScroll: true });
  }
});
