// Small comforts for every page.

import { watchPictures } from "./pictures.js";
import { guardAgainstSlips } from "./slips.js";

guardAgainstSlips();
watchPictures();

for (const box of document.querySelectorAll(".copy")) {
  const [input, button] = [box.querySelector("input"), box.querySelector("button")];
  input.addEventListener("focus", () => input.select());
  button.addEventListener("click", async () => {
    input.select();
    // The clipboard's own interface exists only on HTTPS and loopback.
    await (navigator.clipboard?.writeText(input.value) ?? document.execCommand("copy"));
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// A reload must never skip feedback that the worker has not seen.
if (location.pathname === "/work/next") history.replaceState(null, "", "/work");

// Unlike `autofocus`, this leaves the top of the page in view.
document.querySelector("[data-focus]")?.focus({ preventScroll: true });

// The page that a Back button restores from memory may show a step that is over.
addEventListener("pageshow", (event) => event.persisted && location.reload());
