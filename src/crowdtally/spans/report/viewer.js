// The document viewer. Offsets count code points, so text is cut as an array of them.
const viewer = document.querySelector("#viewer");
const data = JSON.parse(viewer.querySelector("script").textContent);
const [search, position, heading, reader, page, detail] = [
  "input", "output", "h3", "select", ".text", ".detail",
].map((selector) => viewer.querySelector(selector));
let found = data.documents;
let index = 0;

const covering = (spans, at) => spans.filter(([start, end]) => start <= at && at < end);
const named = (label) => (data.labels.length > 1 ? `${label} ` : "");

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function show() {
  const doc = found[index];
  position.textContent = doc ? `${index + 1} of ${found.length.toLocaleString("en")}` : "No match";
  for (const button of viewer.querySelectorAll("button")) {
    button.disabled = !found[index + Number(button.dataset.step)];
  }
  heading.textContent = doc?.id ?? "";
  reader.hidden = page.hidden = !doc;
  detail.textContent = doc ? "Point at, tap or tab to a mark to see who made it." : "";
  if (!doc) return;
  reader.replaceChildren(
    new Option(`All readers (${doc.readers.length})`, ""),
    ...doc.readers.map(([worker]) => new Option(data.workers[worker], worker)),
  );
  paint(doc);
}

function paint({ text, readers, marks, spans, trusted = [] }) {
  const characters = Array.from(text);
  const shown = reader.value ? marks.filter((mark) => mark[3] === Number(reader.value)) : marks;
  const ends = [...shown, ...spans, ...trusted].flatMap(([start, end]) => [start, end]);
  const edges = [...new Set([0, characters.length, ...ends])].sort((a, b) => a - b);
  page.replaceChildren();
  edges.slice(1).forEach((end, i) => {
    const start = edges[i];
    const piece = element("span", characters.slice(start, end).join(""));
    const markers = new Set(covering(shown, start).map((mark) => mark[3])).size;
    piece.classList.toggle("shade", markers > 0);
    piece.classList.toggle("kept", covering(spans, start).length > 0);
    piece.classList.toggle("trusted", covering(trusted, start).length > 0);
    if (piece.classList.length) {
      piece.style.setProperty("--support", markers / (reader.value ? 1 : readers.length));
      piece.dataset.at = start;
      piece.tabIndex = 0;
    }
    page.append(piece);
    for (const [, , label, probability] of spans.filter((span) => span[1] === end)) {
      page.append(element("sup", named(data.labels[label]) + probability.toFixed(2)));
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
reader.addEventListener("change", () => paint(found[index]));
page.addEventListener("pointerover", explain);
page.addEventListener("focusin", explain);
show();
