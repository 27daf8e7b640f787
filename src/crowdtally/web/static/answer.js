// The answer form: a draft in the browser until the server has stored it, and then what follows.

import { shortcutOf } from "./controls.js";
import { isInSight, watchPictures } from "./pictures.js";
import { shieldLastPress } from "./slips.js";
import { Kept } from "./storage.js";
import { Submission } from "./submission.js";

const TEXT_FIELDS = "textarea, input[type=text]";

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
  const note = form.querySelector(".note-box textarea");
  const restored = draft.read();
  // With a note, the draft holds both. Without, it is just what the editor keeps.
  const kept = typeof restored?.note === "string" ? restored : { answer: restored };
  const keep = (answer) => {
    kept.answer = answer;
    draft.write(note ? { answer, note: note.value } : answer);
  };
  if (note) note.value = kept.note ?? note.value;
  const editor = new Editor(form, kept.answer, keep);
  if (note) startNote(note, editor, () => keep(kept.answer));
  if (restored) tellOfDraft();
  for (const link of document.querySelectorAll("[data-discard-draft]")) {
    link.addEventListener("click", () => draft.clear());
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!form.matches(".sending")) submit(form, editor);
  });
  onKey(form, (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.querySelector("[data-part=submit]").click();
  });
  editor.focus();
}

/** Hear keys pressed anywhere in the page, unless they type text. */
export function onShortcut(form, listener) {
  onKey(form, (event) => event.target.matches(TEXT_FIELDS) || listener(event));
}

/** Hear every key, for as long as the form's answer can change. */
function onKey(form, listener) {
  document.addEventListener("keydown", (event) => {
    if (!form.matches(".sending") && !document.querySelector("dialog[open]")) listener(event);
  });
}

/** A key opens the note, and Escape leads from it back to the editor's keys. */
function startNote(note, editor, changed) {
  const box = note.closest("details");
  box.open = note.value !== "";
  note.addEventListener("input", changed);
  note.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing) editor.focus();
  });
  const open = (event) => {
    event.preventDefault();
    box.open = true;
    note.focus();
    box.scrollIntoView({ block: "nearest" });
  };
  // A note that has been written stays in sight, since it will be sent.
  box.querySelector("summary").addEventListener("click", (event) => {
    if (!box.open || note.value) open(event);
  });
  onShortcut(note.form, (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!modified && shortcutOf(event, [box.dataset.key])) open(event);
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
