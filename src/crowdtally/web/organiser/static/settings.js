// A form of settings is sent without leaving the page, so what was typed outlives any fault.

import { ask } from "./server.js";
import { shieldLastPress } from "./slips.js";

const FOLLOW_MS = 250;
const UNSAVED = "Not saved yet";

const form = document.getElementById("settings");
const address = form.getAttribute("action"); // `form.action` would be the buttons of that name.
let edits = 0;
let following;

form.addEventListener("input", () => {
  edits += 1;
  say(UNSAVED);
  clearTimeout(following);
  if (form.querySelector("[data-follows]")) following = setTimeout(follow, FOLLOW_MS);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.inert) return;
  const action = event.submitter?.value ?? "";
  clearTimeout(following);
  form.inert = true;
  const reply = await send(action);
  if (reply.next) {
    edits = 0;
    return location.replace(reply.next);
  }
  form.inert = false;
  edits += 1;
  if (reply.page) return show(reply.page, action);
  event.submitter?.focus({ preventScroll: true });
  say(`${reply.trouble ?? reply.message} What you typed is still here. Try again.`, "trouble");
  form.querySelector("[data-sign-in]").hidden = reply.error !== "signed_out";
});

addEventListener("beforeunload", (event) => edits && event.preventDefault());

function send(action) {
  const body = new URLSearchParams([...new FormData(form), ["action", action]]);
  return ask(address, { method: "POST", body, headers: { Accept: "application/json" } });
}

/** Draw again whatever depends on other controls, unless more has been typed meanwhile. */
async function follow() {
  const asked = edits;
  const { page } = await send("follow");
  if (!page || edits !== asked) return;
  for (const part of form.querySelectorAll("[data-follows]")) {
    const fresh = page.getElementById(part.id);
    const isInUse = part.querySelector(":focus");
    if (!isInUse && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
}

function show(page, action) {
  const unfolded = [...form.querySelectorAll("details[id][open]")].map(({ id }) => id);
  form.replaceChildren(...page.getElementById("settings").childNodes);
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  say(UNSAVED);
  shieldLastPress();
  const target = focusAfter(...action.split(" "));
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: action ? "nearest" : "center" });
}

/** The first fault, the new entry, or the button of the entry that has moved. */
function focusAfter(verb, name = "") {
  const button = (value) => form.querySelector(`button[value="${value}"]:enabled`);
  if (!verb) return form.querySelector(".fault") ?? form.querySelector("[role=alert]");
  if (verb === "add") {
    const entry = button(`add ${name}`).parentElement.previousElementSibling;
    return entry.querySelector("input:not([type=hidden]), textarea, select");
  }
  const [, list, index] = /(.*)\.(\d+)$/.exec(name);
  if (verb === "remove") return button(`remove ${name}`) ?? button(`add ${list}`);
  const moved = `${list}.${Number(index) + (verb === "up" ? -1 : 1)}`;
  return button(`${verb} ${moved}`) ?? button(`${verb === "up" ? "down" : "up"} ${moved}`);
}

function say(text, tone = "") {
  const status = form.querySelector(".save [role=status]");
  document.querySelector("main > .notice.good")?.classList.add("past");
  Object.assign(status, { textContent: text, className: `soft small ${tone}` });
}
