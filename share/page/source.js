// The program's source lines, and the links that lead to them.

/** @param {SourceLine} line */
function idOfLine({ file, number }) {
  return `line-${file}-${number}`;
}

/** @param {SourceLine} line */
function sourceLink(line) {
  const link = element("a", "", `Source line ${report.sources[line.file].path.split("/").at(-1)}:${line.number}`);
  link.href = `#${idOfLine(line)}`;
  return link;
}

/** The words on each line that a link leads to, by its id. */
function lineMarks() {
  /** @type {Map<string, string>} */
  const marks = new Map();
  for (const { line } of report.findings) if (line) marks.set(idOfLine(line), "finding");
  if (report.failingLine) marks.set(idOfLine(report.failingLine), "culprit");
  return marks;
}

/**
 * @param {SourceFile} source
 * @param {number} file
 */
function sourcePanel(source, file) {
  const marks = lineMarks();
  const isShown = (/** @type {SourceFile["lines"][0]} */ { number, bin }) =>
    !source.obstacle || marks.has(idOfLine({ file, number })) || shareOf(view.lines[bin]) >= 0.005;
  const lines = source.lines.filter(isShown);
  const rows = lines.map(({ number, text, bin }, i) => {
    const seconds = view.lines[bin] ?? 0;
    const cells = [element("td", "number time", seconds > 0 ? perRank(seconds) : ""), element("td", "number hint", String(number))];
    const code = element("td", "code", text);
    const row = element("tr", i > 0 && lines[i - 1].number !== number - 1 ? "gap" : "", shareCell(shareOf(seconds)), ...cells, code);
    row.id = idOfLine({ file, number });
    const mark = marks.get(row.id);
    if (!mark) return row;
    row.classList.add("marked");
    row.tabIndex = -1;
    code.prepend(element("span", "stake", mark));
    return row;
  });
  const remark = source.obstacle || (source.changed ? "changed since the job started, so its lines may have moved" : "");
  const title = element("p", "", element("b", "", source.path), " ", element("span", "hint", remark));
  return element("div", "panel", title, element("table", "", element("tbody", "", ...rows)));
}

function paintSources() {
  part("source-files").replaceChildren(...report.sources.map(sourcePanel));
  if (report.sources.length > 0) return;
  part("source-hint").textContent =
    "No source line of this job has a notable share of its time. A compiled program has lines only if it was built with -g.";
}
