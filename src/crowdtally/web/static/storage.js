// What the browser keeps for us. Where it refuses storage, work goes on in the page alone.

const PREFIX = "crowdtally-draft:";
const KEEP_MS = 7 * 24 * 3600 * 1000;

export function ifAllowed(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A value that is kept for a week, under a name. */
export class Kept {
  constructor(name) {
    this.key = PREFIX + name;
  }

  /** All that is kept under names which begin in this way. */
  static startingWith(start) {
    const keys = ifAllowed(() => Object.keys(localStorage)) ?? [];
    const found = keys.filter((key) => key.startsWith(PREFIX + start));
    return found.map((key) => new Kept(key.slice(PREFIX.length)));
  }

  get isOld() {
    return Date.now() - this.#entry?.saved > KEEP_MS;
  }

  read() {
    return this.#entry?.answer;
  }

  write(answer) {
    ifAllowed(() => localStorage.setItem(this.key, JSON.stringify({ answer, saved: Date.now() })));
  }

  clear() {
    ifAllowed(() => localStorage.removeItem(this.key));
  }

  get #entry() {
    return ifAllowed(() => JSON.parse(localStorage[this.key]));
  }
}

for (const kept of Kept.startingWith("")) {
  if (kept.isOld) kept.clear();
}
