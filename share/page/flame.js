// The flame graph. Each frame is a button, and only the one last visited is a stop for the Tab key.

class FlameGraph {
  static rowHeight = 21;
  static mostRows = 48;
  static leastWidth = 0.002;

  area = part("frames");
  top = root;
  current = root;
  described = root;
  pixels = 0;
  /** @type {Set<Call>} What the search finds, and its callers. */
  leadToMatch = new Set();
  /** @type {Map<Call, HTMLButtonElement>} */
  frames = new Map();

  constructor() {
    field("search").addEventListener("input", () => searchFor(field("search").value));
    field("search").addEventListener("keydown", (event) => event.key === "Enter" && this.goToMatch());
    addEventListener("resize", () => this.area.clientWidth !== this.pixels && this.paint());
    part("unzoom").addEventListener("click", () => this.zoom(root));
    this.area.addEventListener("keydown", (event) => this.move(event));
  }

  /**
   * Outer namespaces give way first.
   * @param {string} name
   * @param {number} pixels
   */
  static label(name, pixels) {
    const room = pixels / 7 - 1;
    const scope = /^(\w+|\(anonymous namespace\))::/;
    while (name.length > room && scope.test(name)) name = name.replace(scope, "");
    return room < 3 ? "" : name;
  }

  /** @param {Call} call */
  zoom(call) {
    this.top = this.current = this.described = call;
    this.paint();
    this.frames.get(call)?.focus();
  }

  /**
   * Undoes whatever would hide it.
   * @param {Call} call
   */
  show(call) {
    searchFor((field("search").value = ""));
    if (call.total === 0) chooseGroups([]);
    part("flame").scrollIntoView();
    this.zoom(call);
  }

  matches() {
    return view.search ? calls.filter((call) => call.total > 0 && call.matches(view.search)) : [];
  }

  /** The longest first, and then each in turn. */
  goToMatch() {
    const found = this.matches().sort((a, b) => b.total - a.total);
    if (found.length === 0) return;
    this.top = this.current = this.described = found[(found.indexOf(this.top) + 1) % found.length];
    this.paint();
  }

  /** @param {KeyboardEvent} event */
  move(event) {
    if (event.key === "Escape") return this.zoom(root);
    const row = [...this.frames.keys()].filter((call) => call.depth === this.current.depth);
    const at = row.indexOf(this.current);
    const { parent, children } = this.current;
    const below = children.find((call) => this.frames.has(call));
    const next = { ArrowLeft: row[at - 1], ArrowRight: row[at + 1], ArrowUp: parent, ArrowDown: below }[event.key];
    if (event.key.startsWith("Arrow")) event.preventDefault();
    if (next) this.frames.get(next)?.focus();
  }

  /** @param {Call} call */
  describe(call) {
    const { name, full, module } = call.function;
    this.described = call;
    const facts = [
      `${percent(shareOf(call.total))} of the time, ${perRank(call.total)} ${perRankWords()}`,
      view.rankCount > 1 && `at most ${duration(call.most)}`,
      call.parent && call.activity.label,
      call.line && `hottest line ${call.line}`,
      call.site && `called at ${call.site}`,
      module,
    ];
    part("flame-detail").replaceChildren(element("b", "", full || name), ": ", facts.filter(Boolean).join("; "));
  }

  /**
   * @param {Call} call
   * @param {number} row
   * @param {number} left As a share of the graph's width, as is the next.
   * @param {number} width
   */
  addFrame(call, row, left, width) {
    const frame = button("", FlameGraph.label(call.function.name, width * this.pixels), () => this.zoom(call));
    frame.style.cssText = `top: ${row * FlameGraph.rowHeight}px; left: ${left * 100}%; width: ${width * 100}%;
      --tint: var(--${call.parent ? call.activity.key : "unsampled"})`;
    frame.ariaLabel = `${call.function.name}, ${percent(shareOf(call.total))}`;
    frame.tabIndex = -1;
    frame.classList.toggle("match", view.search !== "" && call.matches(view.search));
    frame.classList.toggle("above", call.depth < this.top.depth);
    frame.addEventListener("pointermove", () => this.describe(call));
    frame.addEventListener("focus", () => (this.visit(call), this.describe(call)));
    this.frames.set(call, frame);
    if (call.depth < this.top.depth || row + 1 === FlameGraph.mostRows) return row + 1;
    let rows = row + 1;
    for (const child of call.children) {
      const childWidth = child.total / this.top.total;
      if (!(childWidth >= FlameGraph.leastWidth) && !this.leadToMatch.has(child)) continue;
      rows = Math.max(rows, this.addFrame(child, row + 1, left, childWidth));
      left += childWidth;
    }
    return rows;
  }

  /** @param {Call} call */
  visit(call) {
    this.frames.get(this.current)?.setAttribute("tabindex", "-1");
    this.frames.get((this.current = call))?.setAttribute("tabindex", "0");
  }

  /**
   * The time under matching frames, each path counted once.
   * @param {Call} call
   * @returns {number}
   */
  matchedTime(call) {
    return call.matches(view.search) ? call.total : sum(call.children.map((child) => this.matchedTime(child)));
  }

  paint() {
    if (this.top.total === 0) this.top = root;
    const callers = [];
    for (let call = this.top.parent; call && callers.length < 8; call = call.parent) callers.unshift(call);
    this.leadToMatch = new Set(this.matches());
    for (const call of this.leadToMatch) if (call.parent) this.leadToMatch.add(call.parent);
    this.frames.clear();
    this.pixels = this.area.clientWidth;
    callers.forEach((call, row) => this.addFrame(call, row, 0, 1));
    this.area.style.height = `${this.addFrame(this.top, callers.length, 0, 1) * FlameGraph.rowHeight}px`;
    this.area.replaceChildren(...this.frames.values());
    this.area.classList.toggle("searching", view.search !== "");
    this.visit(this.frames.has(this.current) ? this.current : this.top);
    this.describe(this.described.total > 0 ? this.described : this.top);
    part("unzoom").hidden = this.top === root;
    const matched = view.search ? this.matchedTime(root) : -1;
    part("matches").textContent = matched < 0 ? "" : matched > 0 ? `${percent(shareOf(matched))} of the time` : "No match";
  }
}
