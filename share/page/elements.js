// Makes elements and words. Text goes into the page only as text nodes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} id */
function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (part(id));
}

/**
 * @param {string} className
 * @param {string} text
 * @param {() => void} action
 */
function button(className, text, action) {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

/** @param {string} background */
function swatch(background) {
  const made = element("span", "swatch");
  made.style.background = background;
  return made;
}

/**
 * A short name, which a click turns into the full one and back.
 * @param {string} name
 * @param {string} full
 */
function nameOnDemand(name, full) {
  if (!full || full === name) return element("span", "", name);
  const made = button("name", name, () => (made.textContent = made.textContent === name ? full : name));
  made.title = full;
  return made;
}

/** @param {string[]} headings One that starts with # is that of numbers. */
function tableHead(headings) {
  const cells = headings.map((text) => element("th", text.startsWith("#") ? "number" : "", text.replace("#", "")));
  return element("thead", "", element("tr", "", ...cells));
}

/** @param {string} text */
function numberCell(text) {
  return element("td", "number", text);
}

/** @param {number} share */
function shareCell(share) {
  const cell = element("td", "number share", share > 0 ? percent(share) : "");
  cell.style.backgroundSize = `${share * 100}% 15px`;
  return cell;
}

/** @param {number} share */
function percent(share) {
  return `${(share * 100).toFixed(1)}%`;
}

/** @param {number} seconds Of all chosen ranks. */
function shareOf(seconds) {
  return root.total > 0 ? seconds / root.total : 0;
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 10) return `${seconds.toFixed(2)} s`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {number} seconds Of all chosen ranks. */
function perRank(seconds) {
  return duration(seconds / Math.max(1, view.rankCount));
}

/** What `perRank` gives. */
function perRankWords() {
  return view.rankCount > 0 ? "per rank" : "in all";
}

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
