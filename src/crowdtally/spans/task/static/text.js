// A document drawn as tokens. The server tokenises, and its offsets count code points, so the
// text is kept as an array of code points and no UTF-16 offset is ever computed.
// A range is [first, last] in tokens, both included; a stretch is {start, end} in code points.

const STOPS = new Set(".,;:!?…，。、；：！？،؛؟।");
const SENTENCE_ENDS = new Set(".!?。！？؟।");
const OPENERS = "([{“«（「";
const CLOSERS = ")]}”»）」";
const LABEL_STYLES = 8;

export class Text {
  #painted = [];

  constructor(element, { text, tokens, passages }) {
    this.element = element;
    this.characters = Array.from(text);
    this.tokens = tokens.map(([start, end]) => ({ start, end }));
    this.#draw(passages);
  }

  quote({ start, end }) {
    return this.characters.slice(start, end).join("");
  }

  stretch([first, last]) {
    return { start: this.tokens[first].start, end: this.tokens[last].end };
  }

  range({ start, end }) {
    return [
      this.tokens.findIndex((token) => token.end > start),
      this.tokens.findLastIndex((token) => token.start < end),
    ];
  }

  /** Drop the stops and unmatched brackets at a range's ends. Null if nothing is left. */
  snap([first, last]) {
    const word = (index) => this.quote(this.tokens[index]);
    const holds = (bracket) => this.quote(this.stretch([first, last])).includes(bracket);
    const stray = (index, inward, outward) =>
      STOPS.has(word(index)) ||
      outward.includes(word(index)) ||
      (inward.includes(word(index)) && !holds(outward[inward.indexOf(word(index))]));
    while (first <= last) {
      if (stray(first, OPENERS, CLOSERS)) first += 1;
      else if (stray(last, CLOSERS, OPENERS)) last -= 1;
      else return [first, last];
    }
    return null;
  }

  /** The range of the sentence that holds a token. */
  sentence(index) {
    const ends = (at) => SENTENCE_ENDS.has(this.quote(this.tokens[at])) && !this.#inNumber(at);
    let [first, last] = [index, index];
    while (first > 0 && !ends(first - 1)) first -= 1;
    while (last < this.tokens.length - 1 && !ends(last)) last += 1;
    return [first, last];
  }

  /** The token nearest to a point of the window, and how many pixels away it is. */
  nearest(x, y) {
    const direct = document.elementFromPoint(x, y)?.dataset.token;
    if (direct !== undefined) return { index: Number(direct), distance: 0 };
    let best = { cost: Infinity };
    this.tokens.forEach(({ node }, index) => {
      for (const box of node.getClientRects()) {
        const across = Math.max(box.left - x, x - box.right, 0);
        const down = Math.max(box.top - y, y - box.bottom, 0);
        const cost = across + 1000 * Math.round(down / 4); // Stay on the nearest line.
        if (cost < best.cost) best = { cost, index, distance: Math.hypot(across, down) };
      }
    });
    return best;
  }

  /** The token straight above (step -1) or below (step 1) another. */
  nextLine(index, step) {
    const box = (at) => this.tokens[at].node.getBoundingClientRect();
    const from = box(index);
    const offset = (at) => Math.abs(box(at).left + box(at).right - from.left - from.right);
    const level = (a, b) => Math.abs(a.top - b.top) < from.height / 2;
    let best = index;
    for (let at = index + step; this.tokens[at]; at += step) {
      if (level(box(at), from)) continue;
      if (best !== index && !level(box(at), box(best))) break;
      if (best === index || offset(at) < offset(best)) best = at;
    }
    return best;
  }

  /** Show the marks, the range that is being chosen, and the keyboard's cursor. */
  paint({ marks, labels, choosing, label, cursor }) {
    for (const node of this.#painted.splice(0)) node.className = "";
    const style = (name) => `label-${Math.max(labels.indexOf(name), 0) % LABEL_STYLES}`;
    for (const mark of marks) {
      const [first, last] = this.range(mark);
      if (first < 0 || first > last) continue;
      if (choosing && first <= choosing[1] && choosing[0] <= last) continue;
      this.#cover([first, last], "marked", style(mark.label));
      this.tokens[first].node.dataset.label = mark.label;
    }
    if (choosing) this.#cover(choosing, "choosing", style(label));
    if (this.tokens[cursor]) this.#touch(this.tokens[cursor].node, "cursor");
  }

  #cover([first, last], ...classes) {
    for (let index = first; index <= last; index += 1) {
      const { node, gap } = this.tokens[index];
      this.#touch(node, ...classes);
      if (gap && index > first) this.#touch(gap, ...classes);
    }
    this.#touch(this.tokens[first].node, "first");
    this.#touch(this.tokens[last].node, "last");
  }

  #touch(node, ...classes) {
    node.classList.add(...classes);
    this.#painted.push(node);
  }

  #inNumber(index) {
    return /^\d/.test(this.characters[this.tokens[index].end] ?? "");
  }

  #draw(passages) {
    const span = (start, end) =>
      Object.assign(document.createElement("span"), { textContent: this.quote({ start, end }) });
    let paragraph, current;
    this.tokens.forEach((token, index) => {
      const passage = passages.find(([start, end]) => start <= token.start && token.start < end);
      const before = this.tokens[index - 1]?.end;
      if (!paragraph || passage !== current) {
        paragraph = this.element.appendChild(document.createElement("p"));
        paragraph.dir = "auto";
        paragraph.classList.toggle("title", passage?.[2] === "title");
        current = passage;
      } else if (before < token.start) {
        token.gap = paragraph.appendChild(span(before, token.start));
      }
      token.node = paragraph.appendChild(span(token.start, token.end));
      token.node.dataset.token = index;
    });
  }
}
