// Deciding pairs by keyboard. Each control names its key in `aria-keyshortcuts`.

let isLeaving = false;
addEventListener("submit", () => {
  isLeaving = true; // A second key must not send the opposite decision after the first.
  setTimeout(() => (isLeaving = false), 3000);
});

addEventListener("keydown", (event) => {
  if (isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = CSS.escape(event.key ?? "");
  document.querySelector(`[aria-keyshortcuts="${key}" i]`)?.click();
});
