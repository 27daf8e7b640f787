// The document viewer. Offsets count code points, so text is cut as an array of them.
const viewer = document.querySelector("#viewer");
const data = JSON.parse(viewer.querySelector("script").textContent);
const [search, position, heading, badge, reader, page, detail, paper] = [
  "input", "output", "h3", ".badge", "select", ".text", ".detail", ".documents",
].map((selector) => viewer.querySelector(selector));
let found = data.documents;
let index = 0;

const covering = (spans, at) => spans.filter(([start, end]) => start <= at && at < end);
const named = (label) => (data.labels.length > 1 ? `${label} ` : "");

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function goldNote({ gold }) {
  if (!gold) return "";
  return data.held_out ? "gold held out" : "kept spans are the gold";
}

function show() {
  const doc = found[index];
  position.textContent = doc ? `${index + 1} of ${found.length.toLocaleString("en")}` : "No match";
  for (const button of viewer.querySelectorAll("button")) {
    button.disabled = !found[index + Number(button.dataset.step)];
  }
  heading.textContent = doc?.id ?? "";
  badge.textContent = goldNote(doc ?? {});
  reader.hidden = page.hidden = !doc;
  detail.textContent = doc ? "Point at, tap or tab to a mark to see who made it." : "";
  if (!doc) return;
  reader.replaceChildren(
    new Option(`All readers (${doc.readers.length})`, ""),
    ...doc.readers.map(([worker]) => new Option(data.workers[worker], worker)),
  );
  paint(page, doc);
}

/** The places where one of these spans ends and another begins. */
function seams(spans) {
  const ends = new Set(spans.map(([, end]) => end));
  return spans.map(([start]) => start).filter((start) => ends.has(start));
}

/** Fill `target` with a document, shaded by the marks of one worker, or else of all. */
function paint(target, { text, readers, marks, spans, trusted = [] }, worker = "") {
  const characters = Array.from(text);
  const shown = worker ? marks.filter((mark) => mark[3] === Number(worker)) : marks;
  const touching = new Set([shown, spans, trusted].flatMap(seams));
  const ends = [...shown, ...spans, ...trusted].flatMap(([start, end]) => [start, end]);
  const edges = [...new Set([0, characters.length, ...ends])].sort((a, b) => a - b);
  target.replaceChildren();
  edges.slice(1).forEach((end, i) => {
    const start = edges[i];
    const piece = element("span", characters.slice(start, end).join(""));
    const markers = new Set(covering(shown, start).map((mark) => mark[3])).size;
    piece.classList.toggle("shade", markers > 0);
    piece.classList.toggle("kept", covering(spans, start).length > 0);
    piece.classList.toggle("trusted", covering(trusted, start).length > 0);
    piece.classList.toggle("touching", touching.has(start));
    if (piece.classList.length) {
      piece.style.setProperty("--support", markers / (worker ? 1 : readers.length));
      piece.dataset.at = start;
      piece.tabIndex = 0;
    }
    target.append(piece);
    for (const [, , label, probability] of spans.filter((span) => span[1] === end)) {
      target.append(element("sup", named(data.labels[label]) + probability.toFixed(2)));
    }
  });
}

function explain({ target }) {
  if (!target.dataset.at) return;
  const { text, readers, marks, trusted = [] } = found[index];
  const at = Number(target.dataset.at);
  const quote = (start, end) => `“${Array.from(text).slice(start, end).join("").trim()}”`;
  const markers = new Map();
  for (const [start, end, label, worker] of covering(marks, at)) {
    const what = named(data.labels[label]) + quote(start, end);
    markers.set(what, [...(markers.get(what) ?? []), data.workers[worker]]);
  }
  const lines = [...markers]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([what, who]) => `${who.length} of ${readers.length}: ${what} (${who.join(", ")})`);
  if (!lines.length) lines.push("No reader marked this.");
  for (const [start, end, label] of covering(trusted, at)) {
    lines.push(`The ${data.trusted}: ${named(label)}${quote(start, end)}`);
  }
  detail.textContent = lines.join("\n");
}

search.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  const exact = data.documents.filter((doc) => doc.id.toLowerCase() === wanted);
  const matches = (doc) => `${doc.id} ${doc.text}`.toLowerCase().includes(wanted);
  found = [...new Set([...exact, ...data.documents.filter(matches)])];
  index = 0;
  show();
});
for (const button of viewer.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    index += Number(button.dataset.step);
    show();
  });
}
reader.addEventListener("change", () => paint(page, found[index], reader.value));
page.addEventListener("pointerover", explain);
page.addEventListener("focusin", explain);
addEventListener("beforeprint", () => {
  paper.replaceChildren();
  for (const doc of data.documents.slice(0, data.printed)) {
    const [title, text] = [element("h3", doc.id), element("p", "", "text")];
    title.append(element("span", goldNote(doc), "badge"));
    text.dir = "auto";
    paint(text, doc);
    paper.append(title, text);
  }
});
addEventListener("afterprint", () => paper.replaceChildren());
show();
