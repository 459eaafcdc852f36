// The call tree as a table, from the callers down or from the functions' own time up.

/**
 * @typedef {object} Row
 * @property {Call} call The heaviest of those that it stands for.
 * @property {number} seconds What its share is of.
 * @property {string[]} numbers
 * @property {string} place
 * @property {() => Row[]} below
 */

/**
 * @param {Call} call
 * @returns {Row[]}
 */
function calleeRows(call) {
  return call.children
    .filter((child) => child.total > 0)
    .map((child) => ({
      call: child,
      seconds: child.total,
      numbers: [perRank(child.total), child.most > 0 ? duration(child.most) : "", child.self > 0 ? perRank(child.self) : ""],
      place: child.site,
      below: () => calleeRows(child),
    }));
}

/**
 * Adds up by function. `callee` is the one through which the time came, if it is not the call's own.
 * @param {{call: Call, callee?: Call, seconds: number}[]} shares
 * @returns {Row[]}
 */
function callerRows(shares) {
  /** @type {Map<object, typeof shares>} */
  const byFunction = new Map();
  for (const share of shares.filter(({ call, seconds }) => call !== root && seconds > 0).sort((a, b) => b.seconds - a.seconds)) {
    if (!byFunction.has(share.call.function)) byFunction.set(share.call.function, []);
    byFunction.get(share.call.function)?.push(share);
  }
  const rows = [...byFunction.values()].map((same) => {
    const { call, callee } = same[0];
    const seconds = sum(same.map((share) => share.seconds));
    const below = () => callerRows(same.map((each) => ({ ...each, call: each.call.parent ?? root, callee: each.call })));
    return { call, seconds, numbers: [perRank(seconds)], place: callee ? callee.site : call.line, below };
  });
  return rows.sort((a, b) => b.seconds - a.seconds);
}

class CallTable {
  static rowsAtOnce = 15;

  topDown = false;

  constructor() {
    for (const id of ["top-down", "bottom-up"]) {
      part(id).addEventListener("click", () => {
        this.topDown = id === "top-down";
        this.paint();
      });
    }
  }

  /**
   * @param {Row[]} rows
   * @param {number} depth
   * @returns {HTMLElement[]}
   */
  lines(rows, depth) {
    const lines = rows.slice(0, CallTable.rowsAtOnce).flatMap((row) => this.linesOf(row, depth));
    const rest = rows.slice(CallTable.rowsAtOnce);
    if (rest.length === 0) return lines;
    const cell = element("td");
    const more = element("tr", "", cell);
    const showRest = () => {
      const added = this.lines(rest, depth);
      more.replaceWith(...added);
      added[0].querySelector("button")?.focus();
    };
    cell.colSpan = 6;
    cell.append(button("name", `${rest.length} more`, showRest));
    more.dataset.depth = String(depth);
    return [...lines, more];
  }

  /**
   * A row, and those below it that are open at first: the paths with a tenth of the time.
   * @param {Row} row
   * @param {number} depth
   */
  linesOf(row, depth) {
    const below = row.below();
    const open = this.topDown && depth < 40 && below.some(({ seconds }) => shareOf(seconds) >= 0.1);
    const toggle = button("toggle", "", () => {
      const opening = toggle.ariaExpanded !== "true";
      mark(opening);
      if (opening) return line.after(...this.lines(below, depth + 1));
      while (Number(line.nextElementSibling?.getAttribute("data-depth")) > depth) line.nextElementSibling?.remove();
    });
    const mark = (/** @type {boolean} */ isOpen) => {
      toggle.ariaExpanded = String(isOpen);
      toggle.textContent = isOpen ? "\u25be" : "\u25b8";
    };
    const { name, full, module } = row.call.function;
    mark(open);
    toggle.ariaLabel = `${this.topDown ? "Callees" : "Callers"} of ${name}`;
    toggle.style.visibility = below.length > 0 ? "" : "hidden";
    toggle.style.marginLeft = `${Math.min(depth, 30) * 12}px`;
    const call = element("div", "call", toggle, swatch(`var(--${row.call.activity.key})`), nameOnDemand(name, full));
    const cells = [...row.numbers.map(numberCell), element("td", "", call), element("td", "hint", row.place || module)];
    const line = element("tr", "", shareCell(shareOf(row.seconds)), ...cells);
    line.dataset.depth = String(depth);
    return [line, ...(open ? this.lines(below, depth + 1) : [])];
  }

  paint() {
    const found = calls.filter((call) => !view.search || call.matches(view.search));
    const rows = this.topDown ? calleeRows(root) : callerRows(found.map((call) => ({ call, seconds: call.self })));
    const most = report.groups.some(({ count }) => count > 1) ? "#highest row" : "#highest rank";
    const headings = this.topDown ? [most, "#own", "function", "called at"] : ["function", "line"];
    part("top-down").ariaPressed = String(this.topDown);
    part("bottom-up").ariaPressed = String(!this.topDown);
    part("table-hint").textContent = this.topDown
      ? "Time with that of the callees."
      : `The own time of each function${view.search ? " that the search finds" : ""}. Open one for its callers.`;
    part("call-table").replaceChildren(
      tableHead(["#share", `#${perRankWords()}`, ...headings]),
      element("tbody", "", ...this.lines(rows, 0)),
    );
  }
}
