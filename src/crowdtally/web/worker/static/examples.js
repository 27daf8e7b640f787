// Plays each worked example when it scrolls into view: a pointer makes its marks one by one.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function play(figure) {
  const [pointer, button] = [figure.querySelector(".pointer"), figure.querySelector("button")];
  if (figure.classList.contains("playing")) return;
  figure.classList.add("playing");
  button.ariaDisabled = "true";
  const marks = figure.querySelectorAll("mark");
  for (const mark of marks) mark.classList.add("pending");

  const place = (box, share) => {
    const frame = figure.getBoundingClientRect();
    const x = box.left + share * box.width - frame.left;
    return { transform: `translate(${x}px, ${box.top + box.height / 2 - frame.top}px)` };
  };
  const glide = (stops, duration) =>
    pointer.animate(stops, { duration, fill: "forwards", easing: "ease-in-out" }).finished;

  for (const mark of marks) {
    const dragged = !mark.matches(".option") && /[\s-]/.test(mark.textContent);
    const lines = () => [...mark.getClientRects()];
    if (!lines().length) continue;
    await glide([place(lines()[0], dragged ? 0.02 : 0.5)], 550);
    pointer.classList.add("pressed");
    await pause(160);
    mark.classList.remove("pending");
    if (dragged) {
      const duration = 300 + 18 * mark.textContent.length;
      const sweep = { backgroundSize: ["0% 100%", "100% 100%"] };
      mark.animate(sweep, { duration, easing: "ease-in-out" });
      await glide(lines().flatMap((line) => [place(line, 0.02), place(line, 0.98)]), duration);
    }
    pointer.classList.remove("pressed");
    await pause(350);
  }
  for (const mark of marks) mark.classList.remove("pending");
  figure.classList.remove("playing");
  button.ariaDisabled = "false";
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      play(target);
    }
  },
  { threshold: 0.6 },
);

for (const figure of document.querySelectorAll(".example:has(mark)")) {
  const make = (tag, properties) =>
    figure.appendChild(Object.assign(document.createElement(tag), properties));
  make("span", { className: "pointer" });
  make("button", { type: "button", className: "quiet small", textContent: "Replay" })
    .addEventListener("click", () => play(figure));
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) watcher.observe(figure);
}
