// The list of sections, and tables that sort, search, page and print whole.
// Text is only ever set as text.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

const collator = new Intl.Collator(undefined, { numeric: true });

/** Order rows by one column. Empty cells come last in both directions. */
function sorted(rows, column, numeric, direction) {
  const filled = rows.filter((row) => column[row] !== "");
  const keys = numeric ? column.map((cell) => parseFloat(cell.replaceAll(",", ""))) : column;
  const compare = numeric ? (a, b) => a - b : collator.compare;
  filled.sort((a, b) => direction * compare(keys[a], keys[b]));
  return filled.concat(rows.filter((row) => column[row] === ""));
}

function cell(text, kind) {
  const td = element("td", { className: kind });
  td.append(kind === "tag" && text ? element("span", { textContent: text }) : text);
  if (kind === "bar" && text) td.style.setProperty("--share", text);
  return td;
}

function enliven(root) {
  const { page, kinds, columns } = JSON.parse(root.querySelector("script").textContent);
  const headers = [...root.querySelectorAll("th")];
  const steps = [...root.querySelectorAll("[data-step]")];
  const search = root.querySelector("input");
  const numeric = kinds.map((kind) => kind === "number" || kind === "bar");
  const words = columns.filter((_, index) => !numeric[index]);
  let order = columns[0].map((_, row) => row);
  let rows = order;
  let start = 0;

  function fill(shown) {
    const lines = document.createDocumentFragment();
    for (const row of shown) {
      const line = lines.appendChild(element("tr"));
      line.append(...columns.map((column, index) => cell(column[row], kinds[index])));
    }
    root.querySelector("tbody").replaceChildren(lines);
  }

  function show() {
    const lines = rows.slice(start, start + page);
    fill(lines);
    if (!search) return;
    const [from, to, all] = [start + 1, start + lines.length, rows.length].map((n) => n.toLocaleString("en"));
    root.querySelector("output").value = rows.length ? `${from}–${to} of ${all}` : "No match";
    steps[0].disabled = start === 0;
    steps[1].disabled = start + page >= rows.length;
  }

  function filter() {
    const query = search?.value.trim().toLowerCase();
    const matches = (row) => words.some((column) => column[row].toLowerCase().includes(query));
    rows = query ? order.filter(matches) : order;
    start = 0;
    show();
  }

  headers.forEach((header, index) => header.addEventListener("click", () => {
    const ascending = header.getAttribute("aria-sort") !== "ascending";
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    order = sorted(order, columns[index], numeric[index], ascending ? 1 : -1);
    filter();
  }));
  steps.forEach((button) => button.addEventListener("click", () => {
    start += page * Number(button.dataset.step);
    show();
  }));
  search?.addEventListener("input", filter);
  addEventListener("beforeprint", () => {
    fill(order);
    if (search) root.querySelector("output").value = "";
  });
  addEventListener("afterprint", show);
  show();
}

for (const section of document.querySelectorAll("main > section")) {
  const textContent = section.querySelector("h2").textContent;
  document.querySelector("nav").append(element("a", { href: `#${section.id}`, textContent }));
}
document.querySelectorAll(".table").forEach(enliven);
