// The marks on one document, with undo. Offsets count code points, end exclusive.

export class Marks extends EventTarget {
  #past = [];
  #future = [];

  constructor(list) {
    super();
    this.list = list;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** The first mark that touches a stretch of text, if any. */
  touching(stretch) {
    return this.list.find((mark) => overlap(mark, stretch));
  }

  /** Add a mark, in place of any that it overlaps. */
  add(mark) {
    const kept = this.list.filter((other) => !overlap(other, mark));
    this.#change([...kept, mark].sort((a, b) => a.start - b.start));
  }

  remove(mark) {
    this.#change(this.list.filter((other) => other !== mark));
  }

  relabel(mark, label) {
    this.#change(this.list.map((other) => (other === mark ? { ...mark, label } : other)));
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #change(list) {
    this.#future = [];
    this.#travel([list], this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.list);
    this.list = from.pop();
    this.dispatchEvent(new Event("change"));
  }
}

function overlap(a, b) {
  return a.start < b.end && b.start < a.end;
}
