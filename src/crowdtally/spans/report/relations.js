// The viewer's lists of relations. This and viewer.js are included as one module.

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** One side of a relation: its words, and its concept's id. */
function sideOf({ name, id }) {
  const side = element("span", "", "side");
  side.append(element("bdi", name), " ", element("bdi", id, "id"));
  return side;
}

/** A titled list of relations. `pick` is called with a relation and its row when that is pressed. */
function relationList(title, measure, relations, pick) {
  const [list, head] = [element("div", ""), element("h4", title)];
  const measured = measure && relations.some((relation) => relation[3] !== null);
  if (measured) head.append(element("span", measure));
  list.append(head);
  if (!relations.length) list.append(element("p", "None.", "note"));
  for (const relation of relations) {
    const [first, label, second, probability] = relation;
    const [row, words] = [element(pick ? "button" : "div", "", "relation"), element("span", "")];
    words.append(sideOf(first), " ", element("bdi", label, "label"), " ", sideOf(second));
    row.append(words);
    if (measured) row.append(element("span", probability?.toFixed(2) ?? "", "number"));
    if (pick) {
      row.setAttribute("aria-pressed", false);
      row.addEventListener("click", () => pick(relation, row));
    }
    list.append(row);
  }
  return list;
}

/** Those of some spans that mention one side of a relation. */
function mentionsOf({ at, keys }, spans) {
  return at ? [at] : spans.filter((span) => span[5]?.some((key) => keys.includes(key)));
}

