// Deciding pairs by keyboard. Each control names its key in `aria-keyshortcuts`.

const DOUBLE_PRESS_MS = 800;

let isLeaving = false;
addEventListener("submit", () => {
  isLeaving = true; // A second key must not send the opposite decision after the first.
  setTimeout(() => (isLeaving = false), 3000);
});

addEventListener("keydown", (event) => {
  if (isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = CSS.escape(event.key ?? "");
  const control = document.querySelector(`[aria-keyshortcuts="${key}" i]`);
  if (control && !(control.form && isDoubled(key.toLowerCase()))) control.click();
});

// The next pair can load between the two halves of a double press, and nobody has seen it yet.
function isDoubled(key) {
  const since = Date.now() - Number(sessionStorage.getItem("decided-at"));
  if (sessionStorage.getItem("decided-by") === key && since < DOUBLE_PRESS_MS) return true;
  sessionStorage.setItem("decided-by", key);
  sessionStorage.setItem("decided-at", Date.now());
  return false;
}
