// Mouse, pen and touch. A finger that sets off up or down scrolls the page; one that sets off
// sideways, or rests a moment first, marks.

const HOLD_MS = 300;
const SLOP_PX = 8;
const REACH_PX = 14;
const EDGE_PX = 70;

export function listenToPointer(highlighter) {
  const { text } = highlighter;
  const { element } = text;
  let press = null;

  function begin() {
    press.marking = true;
    highlighter.choose([press.anchor, press.anchor]);
  }

  function end() {
    clearTimeout(press?.timer);
    press = null;
    highlighter.choose(null);
  }

  element.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return end(); // A second finger zooms.
    const { index, distance } = text.nearest(event.clientX, event.clientY);
    if (event.button !== 0 || !(distance <= REACH_PX)) return;
    const extending = event.shiftKey && highlighter.latest !== null;
    press = { anchor: index, head: index, x: event.clientX, y: event.clientY, extending };
    if (event.pointerType === "touch") press.timer = setTimeout(begin, HOLD_MS);
    else press.marking = true;
    element.setPointerCapture(event.pointerId);
    element.classList.remove("by-keyboard");
  });

  element.addEventListener("pointermove", (event) => {
    if (!press) return;
    const across = Math.abs(event.clientX - press.x);
    const down = Math.abs(event.clientY - press.y);
    if (!press.moved && Math.max(across, down) < SLOP_PX) return;
    if (!press.marking && down > across) return end();
    clearTimeout(press.timer);
    Object.assign(press, { marking: true, moved: true });
    if (event.clientY < EDGE_PX) scrollBy(0, -12);
    if (event.clientY > innerHeight - EDGE_PX) scrollBy(0, 12);
    press.head = text.nearest(event.clientX, event.clientY).index;
    const range = ordered(press.anchor, press.head);
    highlighter.choose(event.altKey ? range : text.snap(range));
  });

  element.addEventListener("pointerup", (event) => {
    if (!press) return;
    const { anchor, head, extending } = press;
    const snap = (range) => (event.altKey ? range : text.snap(range));
    highlighter.cursor = head;
    end();
    if (extending) highlighter.mark(snap(ordered(head, ...highlighter.latest)));
    else if (anchor !== head || !highlighter.unmark(head)) {
      highlighter.mark(snap(ordered(anchor, head)));
    }
  });

  const holdStill = (event) => press?.marking && event.cancelable && event.preventDefault();
  element.addEventListener("touchmove", holdStill, { passive: false });
  element.addEventListener("contextmenu", (event) => press?.timer && event.preventDefault());
  element.addEventListener("pointercancel", end);
  element.addEventListener("keydown", (event) => event.key === "Escape" && end());
}

export function ordered(...indexes) {
  return [Math.min(...indexes), Math.max(...indexes)];
}
