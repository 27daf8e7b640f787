// Gives each cell of a wide table of sentences its heading, so that a phone can stack them.

/** What tells a cell of prose from a figure or a name. */
const SENTENCE = /[a-z]\.$|( [a-z]+){5}/;

for (const table of document.querySelectorAll("article table:not([class])")) {
  const headings = [...table.querySelectorAll("th")].map((cell) => cell.textContent);
  const laterCells = [...table.querySelectorAll("td + td")];
  if (headings.length < 3 || !laterCells.some((cell) => SENTENCE.test(cell.textContent))) continue;
  table.dataset.prose = "";
  for (const cell of laterCells) cell.dataset.heading = headings[cell.cellIndex];
}
