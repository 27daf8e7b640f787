// What the pages, and the editors of every kind, mean by a key, and by a double click.

const DOUBLE_MS = 500;
const DOUBLE_PX = 16;
const SCROLLS = { ArrowUp: -40, ArrowDown: 40 };
const BRACKETS = { BracketLeft: "[", BracketRight: "]" };

/**
 * The one of `shortcuts`, which are characters in lower case, that a key stands for. That is what
 * it types. Failing that, a key that types no plain letter or digit, such as a Cyrillic letter or
 * the top row of AZERTY, stands for what an American keyboard has in its place.
 */
export function shortcutOf({ key, code }, shortcuts) {
  const typed = key.toLowerCase();
  if (shortcuts.includes(typed)) return typed;
  if (/^[a-z\d]$/.test(typed)) return undefined;
  const placed = BRACKETS[code] ?? /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase();
  return shortcuts.find((shortcut) => shortcut === placed);
}

/** Up and Down would change a choice that has the focus, unseen. Left and Right still do. */
export function scrollPastChoices() {
  addEventListener("keydown", (event) => {
    if (!(event.key in SCROLLS) || !event.target.matches("[type=radio]")) return;
    event.preventDefault();
    scrollBy(0, SCROLLS[event.key]);
  });
}

/** Whether a press doubles an earlier one, if there is any. Not every browser counts taps. */
export function doubles(press, earlier) {
  if (!earlier || press.timeStamp - earlier.timeStamp > DOUBLE_MS) return false;
  return Math.hypot(press.clientX - earlier.clientX, press.clientY - earlier.clientY) < DOUBLE_PX;
}
