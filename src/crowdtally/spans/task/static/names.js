// The label's name above each mark. A name is often wider than its mark, so it may need room.

const GAP_PX = 6;

/** Keep each name inside the text's column, and clear of the name before it. */
export function arrangeNames(element) {
  for (const lineBreak of element.querySelectorAll("br")) lineBreak.remove();
  for (const word of element.querySelectorAll("[style]")) word.removeAttribute("style");
  const words = element.querySelectorAll(".several .marked.first");
  words.forEach((word, index) => {
    if (index > 0) makeRoom(word, words[index - 1]);
    const { shift } = nameOf(word);
    if (shift) word.style.setProperty("--shift", `${shift}px`);
  });
}

/** Move a mark along its line, or else to the next line, until its name clears another's. */
function makeRoom(word, previous) {
  const [name, other] = [nameOf(word), nameOf(previous)];
  if (!collide(name, other)) return;
  const margin = parseFloat(getComputedStyle(word).marginInlineStart);
  word.style.marginInlineStart = `${margin + other.end + GAP_PX - name.start}px`;
  const moved = nameOf(word);
  if (moved.top === name.top && !collide(moved, other)) return;
  word.removeAttribute("style");
  word.before(document.createElement("br"));
}

function collide(name, other) {
  const level = Math.abs(name.top - other.top) < name.height / 2;
  return level && name.start < other.end + GAP_PX / 2 && other.start < name.end + GAP_PX / 2;
}

/**
 * Where the name above a word lies, measured from the start of the line in the direction of
 * reading. Near the line's end it takes a `shift` back.
 */
function nameOf(word) {
  const [box, line] = [word.getClientRects()[0], word.parentElement.getBoundingClientRect()];
  const style = getComputedStyle(word, "::before");
  const width = parseFloat(style.width);
  const indent = style.direction === "rtl" ? line.right - box.right : box.left - line.left;
  const start = Math.min(indent, line.width - width);
  return { start, end: start + width, shift: start - indent, top: box.top, height: box.height };
}
