// The heat map of ranks against time, which is also where ranks are chosen.

class HeatMap {
  /** From dark blue to yellow, with rising lightness, so that it reads without colour too. */
  static stops = [[20, 40, 90], [50, 95, 150], [120, 150, 160], [200, 195, 130], [255, 235, 90]];

  canvas = /** @type {HTMLCanvasElement} */ (part("heat-map"));
  rows = report.groups;
  columns = this.rows[0].heat.length;
  rowHeight = Math.max(3, Math.min(22, Math.floor(384 / this.rows.length)));
  anchor = 0;
  cursor = -1;
  isTouched = false;
  /** @type {DOMRect | null} Where the map was when a drag began. A choice may move it. */
  draggedBox = null;

  constructor() {
    const measures = report.activities.map(({ label }, i) => ({ label, i }));
    const used = measures.filter(({ i }) => this.rows.some((row) => row.heat.some((cell) => cell && cell[i] >= 5)));
    for (const { label, i } of [...used, { label: "memory", i: measures.length }])
      part("heat-measure").append(new Option(label, String(i)));
    this.addAxes();
    this.listen();
  }

  addAxes() {
    const every = Math.ceil(16 / this.rowHeight);
    part("heat-labels").append(
      ...this.rows.map((row, i) => {
        const label = row.count === 1 ? `${row.label} on ${row.nodes}` : row.label;
        return element("span", "", i % every === 0 && i + every <= this.rows.length ? label : "");
      }),
    );
    for (let tick = 0; tick <= 4; ++tick)
      part("heat-axis").append(element("span", "", duration((this.columns * report.columnSeconds * tick) / 4)));
    this.canvas.width = this.columns;
    this.canvas.height = this.rows.length * this.rowHeight;
    this.canvas.style.height = `${this.canvas.height}px`;
  }

  listen() {
    part("heat-measure").addEventListener("change", () => this.paint());
    field("rank-list").addEventListener("change", () => this.chooseTyped(field("rank-list").value));
    this.canvas.addEventListener("pointerdown", (event) => {
      // A finger may be about to scroll, so only its tap chooses.
      this.isTouched = event.pointerType === "touch";
      if (this.isTouched) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.draggedBox = this.canvas.getBoundingClientRect();
      this.chooseTo(this.cellAt(event).row, event.shiftKey);
    });
    this.canvas.addEventListener("lostpointercapture", () => (this.draggedBox = null));
    this.canvas.addEventListener("click", (event) => this.isTouched && this.chooseTo(this.cellAt(event).row, false));
    this.canvas.addEventListener("pointermove", (event) => {
      const { row, column } = this.cellAt(event);
      if (this.draggedBox && row !== this.cursor) this.chooseTo(row, true);
      this.describe(this.rows[row], column);
    });
    this.canvas.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "Escape") this.chooseTyped("");
      if (!step) return;
      event.preventDefault();
      this.chooseTo(Math.max(0, Math.min(this.rows.length - 1, this.cursor + step)), event.shiftKey);
      this.describe(this.rows[this.cursor], -1);
    });
  }

  /** @param {MouseEvent} event */
  cellAt(event) {
    const box = this.draggedBox ?? this.canvas.getBoundingClientRect();
    const index = (/** @type {number} */ share, /** @type {number} */ count) =>
      Math.max(0, Math.min(count - 1, Math.floor(share * count)));
    return {
      row: index((event.clientY - box.top) / box.height, this.rows.length),
      column: index((event.clientX - box.left) / box.width, this.columns),
    };
  }

  /**
   * @param {number} row
   * @param {boolean} extend
   */
  chooseTo(row, extend) {
    this.cursor = row;
    if (!extend) this.anchor = row;
    chooseGroups(this.rows.slice(Math.min(this.anchor, row), Math.max(this.anchor, row) + 1));
  }

  /** @param {string} text In Slurm's syntax; empty for all. */
  chooseTyped(text) {
    const pieces = text.replace(/^\s*\[(.*)\]\s*$/, "$1").split(",").filter((piece) => piece.trim());
    const ranges = pieces.map((piece) => {
      const [, from, to = from] = /^\s*(\d+)\s*(?:[-\u2013]\s*(\d+)\s*)?$/.exec(piece) ?? [];
      return { from: Number(from), to: Number(to) };
    });
    const groups = this.rows.filter((row) => ranges.some(({ from, to }) => from <= row.last && to >= row.first));
    let error = ranges.length > 0 && groups.length === 0 ? "None of these ranks was recorded." : "";
    if (!ranges.every(({ from, to }) => from <= to)) error = "Write ranks as in 0-3,7.";
    if (!error) chooseGroups(groups);
    const hasRow = (/** @type {number} */ rank) => this.rows.some((row) => row.first <= rank && rank <= row.last);
    const unknown = ranges.flatMap(({ from, to }) => [from, to]).find((rank) => !hasRow(rank));
    field("rank-list").value = text;
    part("rank-error").textContent = error || (unknown === undefined ? "" : `Rank ${unknown} was not recorded.`);
  }

  /**
   * @param {Group} row
   * @param {number} column -1 for the whole run.
   */
  describe(row, column) {
    const amounts = (column < 0 ? row.times.activities : row.heat[column]?.slice(0, -1)) ?? [];
    const words = amounts
      .map((amount, i) => ({ share: amount / sum(amounts), label: report.activities[i].label }))
      .filter(({ share }) => share >= 0.01)
      .map(({ share, label }) => `${Math.round(share * 100)}% ${label}`);
    const memory = row.heat[column]?.at(-1);
    if (memory) words.push(size(memory * 2 ** 20));
    const when = column < 0 ? "" : ` at ${duration(column * report.columnSeconds)}`;
    part("heat-detail").textContent =
      `${row.count === 1 ? "Rank" : "Ranks"} ${row.label} on ${row.nodes}${when}: ${words.join(", ") || "not running"}.`;
  }

  /** @param {number} share */
  static colour(share) {
    const at = Math.min(share, 0.999) * (HeatMap.stops.length - 1);
    const [low, high] = HeatMap.stops.slice(Math.floor(at));
    return `rgb(${low.map((value, i) => Math.round(value + (high[i] - value) * (at % 1)))})`;
  }

  paint() {
    const measure = Number(field("heat-measure").value);
    const isMemory = measure === report.activities.length;
    const most = isMemory ? Math.max(1, ...this.rows.flatMap((row) => row.heat.map((cell) => cell?.[measure] ?? 0))) : 100;
    const scale = swatch(`linear-gradient(to right, ${HeatMap.stops.map((stop) => `rgb(${stop})`)})`);
    part("heat-scale").replaceChildren("0", scale, isMemory ? size(most * 2 ** 20) : "100% of the time");
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.rows.forEach((row, y) => {
      pen.globalAlpha = view.chosen.size === 0 || view.chosen.has(row) ? 1 : 0.3;
      row.heat.forEach((cell, x) => {
        if (!cell) return;
        pen.fillStyle = HeatMap.colour(cell[measure] / most);
        pen.fillRect(x, y * this.rowHeight, 1, this.rowHeight - (this.rowHeight > 6 ? 1 : 0));
      });
    });
  }
}
