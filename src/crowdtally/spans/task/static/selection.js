// What is about to be marked: a range of tokens, with a label if it keeps that of a mark.

/**
 * The selection from the token `anchor` to the token `head`, or null if it holds nothing new.
 * One that starts on a mark grows it, or draws its end back. With `snap` it sheds stray
 * punctuation, though never from the part of a mark that it keeps.
 */
export function selectionOf(text, marks, anchor, head, snap) {
  const mark = marks.touching(text.tokens[anchor]);
  if (mark && anchor === head) return null;
  const kept = mark ? keptOf(text.range(mark), anchor, head) : [];
  const whole = kept.length ? spanning(head, ...kept) : spanning(anchor, head);
  const range = snap ? text.snap(whole) : whole;
  if (!range) return null;
  return { range: spanning(...range, ...kept), label: kept.length ? mark.label : undefined };
}

/** The ends of a mark that stay. None do when it is drawn again from within. */
function keptOf([first, last], anchor, head) {
  if (head < first || head > last) return [first, last];
  return anchor === last ? [first] : [];
}

function spanning(...indexes) {
  return [Math.min(...indexes), Math.max(...indexes)];
}
