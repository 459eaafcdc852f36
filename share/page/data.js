// The page's data, as analyzer/report/print/report_page.cpp writes it, and its sums over the chosen ranks.

/**
 * @typedef {{unit: number, activities: number[], selves: number[], lines: number[]}} Times
 *   By activity, by node and by source line; a unit is so many seconds.
 * @typedef {{label: string, first: number, last: number, count: number, nodes: string, times: Times,
 *   heat: (number[] | null)[]}} Group A cell of `heat` has the percent of each activity, then MiB.
 * @typedef {{parent: number, name: string, line: string, ranks: string, culprit: boolean}} MergedFrame
 * @typedef {{lines: string[], causeLine: number, next: string, failed: boolean, tree: MergedFrame[], leftOut: number}} Diagnosis
 * @typedef {{path: string, obstacle: string, changed: boolean,
 *   lines: {number: number, text: string, bin: number}[]}} SourceFile
 * @typedef {{file: number, number: number}} SourceLine `file` is an index into the sources.
 * @typedef {{id: string, isScript: boolean, command: string, start: number, seconds: number, ranks: number,
 *   nodes: string, state: string, groups: number[]}} Step
 * @typedef {{gpu_seconds: number | null, count: number | null, launch_seconds?: number, bytes?: number}} GpuAmounts
 * @typedef {{function: string, file: string | null, line: number | null}} Frame
 * @typedef {GpuAmounts & {short?: string, name?: string, kind?: string, file?: string | null, line?: number | null,
 *   registers?: number | null, spills?: number | null, launches: (GpuAmounts & {frames: Frame[]})[]}} GpuWork
 * @typedef {{node: string, index: number, name: string | null, busy_share: number | null,
 *   peak_memory_bytes: number | null}} GpuDevice
 * @typedef {object} PageData
 * @property {string} title
 * @property {string[]} headline
 * @property {string} next
 * @property {{name: string, value: string}[]} facts
 * @property {{summary: string, evidence: string, next: string, stake: string, isOfTheJob: boolean, node: number,
 *   line: SourceLine | null}[]} findings
 * @property {SourceLine | null} failingLine
 * @property {string} nightLink
 * @property {{rows: Step[], leftOut: number}} steps
 * @property {{label: string, group: number, node: string, seconds: number, median: number}[]} slowest
 * @property {Diagnosis | null} diagnosis
 * @property {{key: string, label: string}[]} activities
 * @property {{name: string, full: string, module: string}[]} functions `full` is empty if `name` is whole.
 * @property {[number, number, number, string, string][]} nodes Parent, function, activity, call site, hottest line.
 * @property {{key: string, label: string, colour: string, seconds: number}[]} account
 * @property {{name: string, runs: number, failures: number, cpu_seconds: number, peak_rss_bytes: number | null,
 *   read_bytes: number, written_bytes: number}[]} programs
 * @property {{call: string, place: {function: string, file: string | null, line: number | null} | null, count: number,
 *   mean_bytes: number | null, seconds: number, wait_seconds: number}[]} mpiCalls
 * @property {{path: string | null, file_system: string | null, seconds: number, operation: string, read_bytes: number,
 *   written_bytes: number, request_bytes: number | null, rank_count: number, place: Frame | null}[]} files
 * @property {Group[]} groups
 * @property {Times} launchers
 * @property {number} columnSeconds
 * @property {SourceFile[]} sources
 * @property {{traced: boolean, leftOut: number, devices: GpuDevice[], kernels: GpuWork[], copies: GpuWork[]}} gpu
 * @property {string[]} coverage
 * @property {string[]} merged
 */

/** @type {PageData} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** A function as called on one path. Its times are seconds of all chosen ranks. */
class Call {
  /** @type {Call | null} */
  parent = null;
  /** @type {Call[]} */
  children = [];
  depth = 0;
  self = 0;
  total = 0;
  /** The highest time per rank in any chosen group. */
  most = 0;

  /** @param {PageData["nodes"][0]} node */
  constructor([, name, activity, site, line]) {
    this.function = report.functions[name];
    this.activity = report.activities[activity];
    this.site = site;
    this.line = line;
  }

  /** @param {string} text In lower case. */
  matches(text) {
    const { name, full, module } = this.function;
    return this.parent !== null && [name, full, module, this.line].some((each) => each.toLowerCase().includes(text));
  }
}

const calls = report.nodes.map((node) => new Call(node));
const root = calls[0];
calls.slice(1).forEach((call, i) => {
  const parent = calls[report.nodes[i + 1][0]];
  call.parent = parent;
  call.depth = parent.depth + 1;
  parent.children.push(call);
});

/** @type {Group} What is no rank: a job's script, and launchers such as mpirun. */
const script = { label: "script", first: 0, last: 0, count: 0, nodes: "", times: report.launchers, heat: [] };

/** @param {Group} group */
function secondsOf({ times }) {
  return sum(times.activities) * times.unit;
}

const scriptMatters = secondsOf(script) > 0.005 * sum(report.groups.map(secondsOf));
const allGroups = scriptMatters ? [...report.groups, script] : report.groups;

const view = {
  /** @type {Set<Group>} Empty for all. */
  chosen: new Set(),
  /** 0 if the script is shown too, whose time cannot be divided among ranks. */
  rankCount: 1,
  /** @type {number[]} */
  activities: [],
  /** @type {number[]} */
  lines: [],
  search: "",
  /** @type {(() => void)[]} Called when the ranks or the search change. */
  painters: [],
};

/**
 * @param {Times} times
 * @param {number} rankCount 0 for what is no rank.
 */
function addTimes(times, rankCount) {
  times.activities.forEach((units, i) => (view.activities[i] += units * times.unit));
  times.lines.forEach((units, i) => (view.lines[i] += units * times.unit));
  const totals = times.selves.map((units) => units * times.unit);
  for (let i = calls.length - 1; i >= 0; --i) {
    calls[i].self += times.selves[i] * times.unit;
    calls[i].total += totals[i];
    if (rankCount > 0) calls[i].most = Math.max(calls[i].most, totals[i] / rankCount);
    if (i > 0) totals[report.nodes[i][0]] += totals[i];
  }
}

/** @param {Group[]} groups None for all. */
function chooseGroups(groups) {
  field("rank-list").value = part("rank-error").textContent = "";
  view.chosen = new Set(groups);
  view.activities = report.launchers.activities.map(() => 0);
  view.lines = report.launchers.lines.map(() => 0);
  for (const call of calls) call.self = call.total = call.most = 0;
  const shown = groups.length > 0 ? groups : allGroups;
  for (const group of shown) addTimes(group.times, group.count);
  view.rankCount = shown.includes(script) ? 0 : sum(shown.map((group) => group.count));
  for (const call of calls) call.children.sort((a, b) => b.total - a.total);
  for (const paint of view.painters) paint();
}

/** @param {string} text */
function searchFor(text) {
  view.search = text.trim().toLowerCase();
  for (const paint of view.painters) paint();
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}
