// Guards against slips: one press takes one step, however it is doubled or held.

import { scrollPastChoices } from "./controls.js";
import { ifAllowed } from "./storage.js";

const LAST_PRESS = "crowdtally-last-press";
const SHIELD_MS = 500;
const RESEND_MS = 10_000;

export function guardAgainstSlips() {
  addEventListener("click", notePress);
  addEventListener("click", dropSecondClick);
  addEventListener("submit", submitOnce);
  addEventListener("keydown", dropHeldKey, { capture: true });
  addEventListener("keydown", dropEarlyEnter);
  scrollPastChoices();
  shieldLastPress();
}

/**
 * Cover the spot that was pressed to reach this step, until it has been left alone for a moment.
 * A second tap would press whatever has taken the button's place, and touch keeps no count.
 */
export function shieldLastPress() {
  const press = ifAllowed(() => JSON.parse(sessionStorage[LAST_PRESS]));
  if (!press) return;
  sessionStorage.removeItem(LAST_PRESS);
  const shield = document.body.appendChild(document.createElement("div"));
  shield.className = "shield";
  Object.assign(shield.style, { left: `${press.x}px`, top: `${press.y}px` });
  const liftSoon = () => setTimeout(() => shield.remove(), SHIELD_MS);
  let timer = liftSoon();
  shield.addEventListener("pointerdown", () => {
    clearTimeout(timer);
    timer = liftSoon();
  });
  shield.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays.
}

function notePress({ target, detail, clientX: x, clientY: y }) {
  const leadsOn = target.closest("a[href], button:not([type=button])");
  if (!leadsOn || !detail) return;
  ifAllowed(() => sessionStorage.setItem(LAST_PRESS, JSON.stringify({ x, y })));
}

/** A mouse counts its clicks, so even a slow double click can be told. */
function dropSecondClick(event) {
  if (event.detail > 1 && event.pointerType !== "touch" && event.target.closest(".actions")) {
    event.preventDefault();
  }
}

const sentAt = new Map();

/** A form that is sent again would put another reply in place of the one that is on its way. */
function submitOnce(event) {
  const form = event.target;
  const request = `${form.action}?${new URLSearchParams(new FormData(form))}`;
  const repeated = event.timeStamp - sentAt.get(request) < RESEND_MS;
  if (repeated || (form.dataset.confirm && !confirm(form.dataset.confirm))) event.preventDefault();
  else sentAt.set(request, event.timeStamp);
}

/** A held key must not run on into the next page and answer it. */
function dropHeldKey(event) {
  if (!event.repeat || event.key.startsWith("Arrow") || event.key === "Tab") return;
  if (event.target.matches("input:not([type=radio]), textarea")) return;
  if (event.key.length === 1 || event.key === "Enter") {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** Enter in a field would send a form that can be sent only once, before it is finished. */
function dropEarlyEnter(event) {
  if (event.key === "Enter" && event.target.matches("[data-no-enter] input")) event.preventDefault();
}
