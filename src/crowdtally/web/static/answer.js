// The answer form: a draft in the browser until the server has stored it, and then what follows.

import { isInSight, watchPictures } from "./pictures.js";
import { shieldLastPress } from "./slips.js";
import { Kept } from "./storage.js";
import { Submission } from "./submission.js";

/**
 * Bring the page's answer form to life. Each kind's `editor.js` calls this with its class:
 *   new Editor(form, restored, keep)  shows `restored`, an earlier draft, or else the form's own
 *                                     start, and calls `keep(draft)` whenever the answer changes.
 *                                     It keeps the form's fields and its submit button up to date.
 *   focus()                           puts the focus where work begins.
 */
export function startEditor(Editor) {
  const form = document.querySelector("form[data-draft]");
  const draft = new Kept(form.dataset.draft);
  const restored = draft.read();
  const editor = new Editor(form, restored, (answer) => draft.write(answer));
  if (restored) tellOfDraft();
  for (const link of document.querySelectorAll("[data-discard-draft]")) {
    link.addEventListener("click", () => draft.clear());
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!form.matches(".sending")) submit(form, editor);
  });
  onShortcut(form, (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.querySelector("[data-part=submit]").click();
  });
  editor.focus();
}

/** Hear keys pressed anywhere in the page, for as long as the form's answer can change. */
export function onShortcut(form, listener) {
  document.addEventListener("keydown", (event) => {
    if (!form.matches(".sending") && !document.querySelector("dialog[open]")) listener(event);
  });
}

function tellOfDraft() {
  for (const element of document.querySelectorAll("[data-if-draft]")) element.hidden = false;
  for (const element of document.querySelectorAll("[data-unless-draft]")) element.hidden = true;
}

async function submit(form, editor) {
  const status = form.querySelector("[data-part=status]");
  if (!isInSight(form)) {
    status.textContent = "Nothing was sent, because the picture had not loaded.";
    return;
  }
  const submission = Submission.of(form);
  status.textContent = "";
  setSending(form, true);
  const reply = await submission.send(status);
  if (reply.next) return location.replace(reply.next);
  if (reply.page) return show(reply.page);
  const onward = Object.assign(document.createElement("a"), { href: "", textContent: "Reload" });
  status.replaceChildren(`${reply.message} `, onward);
  setSending(form, false);
  editor.focus();
}

/** While an answer is on its way, it cannot be changed, nor its item given back. */
function setSending(form, sending) {
  form.classList.toggle("sending", sending);
  const frozen = [...form.querySelectorAll(".card"), ...document.querySelectorAll(".task form")];
  for (const part of frozen) part.inert = sending;
}

/** Feedback comes in the reply itself, which spares the worker a round trip for each item. */
function show(page) {
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  scrollTo(0, 0);
  shieldLastPress();
  watchPictures();
  document.querySelector("[data-focus]").focus({ preventScroll: true });
}
