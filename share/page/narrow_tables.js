// A table that is too wide for its panel becomes a list, in which each figure has its heading.

/** @param {HTMLTableElement} table */
function labelCells(table) {
  const longestWord = 32;
  const headings = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent ?? "");
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.label = headings[cell.cellIndex] ?? "";
    cell.classList.toggle("long", (cell.textContent ?? "").split(" ").some((word) => word.length > longestWord));
  }
}

/** @param {HTMLTableElement} table */
function fitTable(table) {
  const panel = /** @type {HTMLElement} */ (table.parentElement);
  table.classList.remove("stacked");
  table.classList.toggle("stacked", panel.scrollWidth > panel.clientWidth);
}

for (const table of document.querySelectorAll("table")) {
  if (!table.tHead) continue;
  const renew = () => {
    labelCells(table);
    fitTable(table);
  };
  renew();
  new MutationObserver(renew).observe(table, { childList: true, subtree: true });
  addEventListener("resize", () => fitTable(table));
}
