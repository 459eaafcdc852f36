// The headings of a site's tables sort them: figures from the greatest, and words from A.

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const isNumber = heading.classList.contains("number");
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
  const collator = new Intl.Collator("en", { numeric: true });
  const figure = (/** @type {string} */ text) => parseFloat(text.replaceAll(",", "")) || 0;
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, text: row.cells[heading.cellIndex].textContent ?? "" }));
  rows.sort((a, b) => (isNumber ? figure(a.text) - figure(b.text) : collator.compare(a.text, b.text)) * (descends ? -1 : 1));
  table.tBodies[0].append(...rows.map(({ row }) => row));
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = descends ? "descending" : "ascending";
}

for (const table of document.querySelectorAll("table")) {
  if (table.tBodies[0].rows.length < 2) continue;
  for (const heading of table.querySelectorAll("th")) {
    if (!heading.textContent) continue;
    const control = document.createElement("button");
    control.append(...heading.childNodes);
    control.addEventListener("click", () => sortBy(table, heading));
    heading.append(control);
  }
}
