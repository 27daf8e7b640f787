// Mouse, pen and touch. A finger that sets off up or down scrolls the page, one that sets off
// sideways marks, and one that only rests does nothing.

import { doubles } from "../controls.js";

const REST_MS = 500;
const SLOP_PX = 8;
const FINGER_SLOP_PX = 16;
const REACH_PX = 14;
const EDGE_PX = 70;

export function listenToPointer(highlighter) {
  const { text } = highlighter;
  const { element } = text;
  let press = null;
  let lastClick = null;

  function cancel() {
    press = null;
    highlighter.choose(null);
  }

  function follow({ clientX, clientY, altKey }) {
    if (clientY < EDGE_PX) scrollBy(0, -12);
    if (clientY > innerHeight - EDGE_PX) scrollBy(0, 12);
    highlighter.cursor = text.nearest(clientX, clientY).index;
    highlighter.select(press.anchor, highlighter.cursor, { snap: !altKey });
  }

  function click({ anchor, down }) {
    const extended = down.shiftKey ? highlighter.latest : null;
    highlighter.cursor = anchor;
    lastClick = { down, removed: !extended && highlighter.unmark(anchor) };
    if (lastClick.removed) return;
    highlighter.select(extended?.[1] ?? anchor, anchor, { snap: !down.altKey });
    highlighter.markSelection();
  }

  /** A double click leaves its word marked, whatever its first click did. */
  function clickAgain({ down }) {
    if (lastClick.removed) highlighter.undo();
    lastClick = { down, removed: false };
  }

  element.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return cancel(); // A second finger zooms.
    const { index, distance } = text.nearest(event.clientX, event.clientY);
    if (event.button !== 0 || !(distance <= REACH_PX)) return;
    press = { anchor: index, down: event, finger: event.pointerType === "touch", moved: false };
    element.setPointerCapture(event.pointerId);
    element.classList.remove("by-keyboard");
  });

  element.addEventListener("pointermove", (event) => {
    if (!press) return;
    if (!press.moved) {
      const across = Math.abs(event.clientX - press.down.clientX);
      const along = Math.abs(event.clientY - press.down.clientY);
      if (Math.max(across, along) < (press.finger ? FINGER_SLOP_PX : SLOP_PX)) return;
      if (press.finger && along > across) return cancel();
      press.moved = true;
    }
    follow(event);
  });

  element.addEventListener("pointerup", (event) => {
    if (!press) return;
    const rested = press.finger && event.timeStamp - press.down.timeStamp > REST_MS;
    if (press.moved) highlighter.markSelection();
    else if (rested) lastClick = null;
    else if (doubles(press.down, lastClick?.down)) clickAgain(press);
    else click(press);
    cancel();
  });

  const holdStill = (event) => press?.moved && event.cancelable && event.preventDefault();
  element.addEventListener("touchmove", holdStill, { passive: false });
  element.addEventListener("contextmenu", (event) => press?.finger && event.preventDefault());
  element.addEventListener("pointercancel", cancel);
  element.addEventListener("keydown", (event) => event.key === "Escape" && cancel());
}
