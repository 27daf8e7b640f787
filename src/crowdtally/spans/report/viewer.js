// The document viewer. Offsets count code points, so text is cut as an array of them.
const viewer = document.querySelector("#viewer");
const data = JSON.parse(viewer.querySelector("script").textContent);
const [search, position, heading, badge, reader, page, detail, lists, paper] = [
  "input", "output", "h3", ".badge", "select", ".text", ".detail", ".relations", ".documents",
].map((selector) => viewer.querySelector(selector));
const steps = viewer.querySelectorAll("[data-step]");
const merged = "workers" in data;
const LONGEST_ID = 24;
let found = data.documents;
let index = 0;
let picked = null; // The relation whose mentions stand out.

const covering = (spans, at) => spans.filter(([start, end]) => start <= at && at < end);
const named = (label) => (data.labels.length > 1 ? `${label} ` : "");
const linked = (concept) => (concept ? ` as ${concept}` : "");
const cut = (id = "") => (id.length > LONGEST_ID ? `${id.slice(0, LONGEST_ID - 1)}…` : id);

function goldNote({ gold }) {
  if (!gold) return "";
  return data.held_out ? "gold held out" : "kept spans are the gold";
}

function show() {
  const doc = found[index];
  position.textContent = doc ? `${index + 1} of ${found.length.toLocaleString("en")}` : "No match";
  for (const button of steps) {
    button.disabled = !found[index + Number(button.dataset.step)];
  }
  heading.textContent = doc?.id ?? "";
  badge.textContent = goldNote(doc ?? {});
  page.hidden = !doc;
  reader.hidden = !doc || !merged;
  const hints = [`Point at, tap or tab to a mark to see ${merged ? "who made it" : "it in full"}.`];
  if (doc?.relations.length) hints.push("Press a relation to see its mentions.");
  detail.textContent = doc ? hints.join(" ") : "";
  picked = null;
  lists.replaceChildren(...(doc ? relationsOf(doc, pick) : []));
  if (!doc) return;
  reader.replaceChildren(
    new Option(`All readers (${doc.readers.length})`, ""),
    ...doc.readers.map((worker) => new Option(data.workers[worker], worker)),
  );
  paint(page, doc);
}

function relationsOf({ gold, relations, trustedRelations }, onPress) {
  if (!data.relations) return [];
  const own = gold && data.gold_relations && !data.held_out
    ? relationList("Relations, as the gold gave them", "", relations, onPress)
    : relationList("Relations", merged ? "Share of readers" : "Probability", relations, onPress);
  if (!trustedRelations) return [own];
  return [own, relationList(`The ${data.trusted}’s relations`, "", trustedRelations, onPress)];
}

function pick(relation, row) {
  picked = picked === relation ? null : relation;
  for (const each of lists.querySelectorAll("button")) {
    each.setAttribute("aria-pressed", Boolean(picked) && each === row);
  }
  paint(page, found[index], reader.value, picked);
  page.querySelector(".related")?.scrollIntoView({ block: "nearest" });
}

/** The notes after the spans that end at one place. A trusted id shows only where it differs. */
function notes(spans, trusted) {
  const own = spans.map(([, , label, probability, concept]) => {
    const words = [named(label).trim(), cut(concept), probability?.toFixed(2)];
    return element("sup", words.filter(Boolean).join(" "));
  });
  const differs = (span) => !spans.some((kept) => kept[4] && `${kept[5]}` === `${span[5]}`);
  const others = trusted.filter((span) => span[4] && differs(span));
  return [...own, ...others.map((span) => element("sup", cut(span[4]), "true"))];
}

/** The places where one of these spans ends and another begins. */
function seams(spans) {
  const ends = new Set(spans.map(([, end]) => end));
  return spans.map(([start]) => start).filter((start) => ends.has(start));
}

/** Fill `target` with a document, shaded by the marks of one worker, or else of all. */
function paint(target, { text, readers, marks, spans, trusted = [] }, worker = "", relation = null) {
  const characters = Array.from(text);
  const sides = relation ? [relation[0], relation[2]] : [];
  const related = sides.flatMap((side) => mentionsOf(side, [...spans, ...trusted]));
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
    piece.classList.toggle("related", covering(related, start).length > 0);
    if (piece.classList.length) {
      if (markers) piece.style.setProperty("--support", markers / (worker ? 1 : readers.length));
      piece.dataset.at = start;
      piece.tabIndex = 0;
    }
    const ending = (span) => span[1] === end;
    target.append(piece, ...notes(spans.filter(ending), trusted.filter(ending)));
  });
}

function explain({ target }) {
  if (!target.dataset.at) return;
  const { text, readers, marks, spans, trusted = [] } = found[index];
  const at = Number(target.dataset.at);
  const quote = (start, end) => `“${Array.from(text).slice(start, end).join("").trim()}”`;
  const markers = new Map();
  for (const [start, end, label, worker, concept] of covering(marks, at)) {
    const what = named(data.labels[label]) + quote(start, end) + linked(concept);
    markers.set(what, [...(markers.get(what) ?? []), data.workers[worker]]);
  }
  const lines = [...markers]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([what, who]) => `${who.length} of ${readers.length}: ${what} (${who.join(", ")})`);
  const spelled = ([start, end, label, , concept]) => named(label) + quote(start, end) + linked(concept);
  if (merged && !lines.length) lines.push("No reader marked this.");
  for (const span of covering(spans, at)) {
    if (!merged) lines.push(spelled(span));
    else if (span[4]) lines.push(`Kept: ${spelled(span)}`);
  }
  for (const span of covering(trusted, at)) lines.push(`The ${data.trusted}: ${spelled(span)}`);
  detail.textContent = lines.join("\n");
}

search.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  const exact = data.documents.filter((doc) => doc.id.toLowerCase() === wanted);
  const words = (doc) => [doc.id, doc.text, ...doc.spans.map((span) => span[4])].join(" ");
  const matches = (doc) => words(doc).toLowerCase().includes(wanted);
  found = [...new Set([...exact, ...data.documents.filter(matches)])];
  index = 0;
  show();
});
for (const button of steps) {
  button.addEventListener("click", () => {
    index += Number(button.dataset.step);
    show();
  });
}
reader.addEventListener("change", () => paint(page, found[index], reader.value, picked));
page.addEventListener("pointerover", explain);
page.addEventListener("focusin", explain);
addEventListener("beforeprint", () => {
  paper.replaceChildren();
  for (const doc of data.documents.slice(0, data.printed)) {
    const [title, text] = [element("h3", doc.id), element("p", "", "text")];
    title.append(element("span", goldNote(doc), "badge"));
    text.dir = "auto";
    paint(text, doc);
    const related = element("div", "", "relations");
    related.append(...relationsOf(doc));
    paper.append(title, text, related);
  }
});
addEventListener("afterprint", () => paper.replaceChildren());
show();
