// The top of the page: the verdict, the findings, a failed job's stacks, and the time by activity.

/** @param {string} sentence */
function nextStep(sentence) {
  return element("p", "", element("b", "", "Next: "), sentence);
}

/** The cause or the top finding comes first. */
function verdictLines() {
  const { diagnosis, headline } = report;
  const top = report.findings.find(({ isOfTheJob }) => isOfTheJob);
  if (!diagnosis) return top ? [top.summary, ...headline] : headline;
  const { lines, causeLine } = diagnosis;
  return [lines[causeLine], ...lines.filter((_, i) => i !== causeLine), headline[1]];
}

function showVerdict() {
  const { diagnosis, failingLine } = report;
  const [first, ...rest] = verdictLines();
  const facts = report.facts.map(({ name, value }) => element("div", "", element("dt", "", name), element("dd", "", value)));
  document.title = `${report.title} - jobwake`;
  part("verdict").classList.toggle("failed", diagnosis?.failed === true);
  part("verdict").append(element("h1", "", first), ...rest.map((line) => element("p", "lead", line)));
  if (diagnosis || report.findings.length === 0) part("verdict").append(nextStep(diagnosis?.next ?? report.next));
  if (failingLine) part("verdict").append(element("p", "", sourceLink(failingLine)));
  part("verdict").append(element("dl", "", ...facts));
}

/** @param {(call: Call) => void} showCall */
function showFindings(showCall) {
  for (const { summary, evidence, next, stake, node, line } of report.findings) {
    const item = element("li", "panel finding", element("h3", "", summary), element("p", "", evidence), nextStep(next));
    if (stake) item.prepend(element("span", "stake", stake));
    const ways = [];
    if (node > 0) ways.push(button("", "Show in the flame graph", () => showCall(calls[node])));
    if (line) ways.push(sourceLink(line));
    if (ways.length > 0) item.append(element("div", "controls", ...ways));
    part("finding-list").append(item);
  }
  if (report.findings.length > 0) return;
  part("findings").hidden = report.diagnosis !== null || report.groups.length === 0;
  part("finding-list").append(element("li", "", "None: nothing that was looked for is past its threshold."));
}

/** Frames follow each other down the page, and are indented only where the ranks part. */
function showMergedTree() {
  const { tree = [], leftOut = 0 } = report.diagnosis ?? {};
  part("diagnosis").hidden = tree.length < 2;
  const containers = [part("merged-tree")];
  for (const frame of tree.slice(1)) {
    let container = containers[frame.parent];
    if (frame.ranks) {
      const mark = frame.culprit ? "culprit" : "";
      const title = element("b", mark, frame.culprit ? `\u25b6 ${frame.ranks}` : frame.ranks);
      container = container.appendChild(element("div", `branch ${mark}`, title));
    }
    container.append(element("div", "", frame.name, " ", element("span", "hint", frame.line)));
    containers.push(container);
  }
  if (leftOut > 0) containers[0].append(`${leftOut} more frames are in jobwake diagnose.`);
}

function showAccount() {
  const all = sum(report.account.map(({ seconds }) => seconds));
  part("account").hidden = all === 0;
  for (const { label, colour, seconds } of report.account.filter((each) => each.seconds >= all * 0.0005)) {
    const piece = part("account-bar").appendChild(element("div"));
    piece.style.cssText = `flex: ${(seconds / all) * 100}; background: var(--${colour})`;
    piece.title = label;
    const time = element("span", "hint", `${duration(seconds)} of a core`);
    part("account-legend").append(element("li", "", swatch(`var(--${colour})`), element("b", "", percent(seconds / all)), ` ${label} `, time));
  }
}

function paintTime() {
  const shown = report.activities
    .map((activity, i) => ({ ...activity, seconds: view.activities[i] }))
    .filter(({ seconds }) => shareOf(seconds) >= 0.0005)
    .sort((a, b) => b.seconds - a.seconds);
  part("time-bar").replaceChildren();
  part("time-legend").replaceChildren();
  for (const { key, label, seconds } of shown) {
    const piece = part("time-bar").appendChild(element("div"));
    piece.style.cssText = `flex: ${shareOf(seconds) * 100}; background: var(--${key})`;
    piece.title = label;
    const share = element("b", "", percent(shareOf(seconds)));
    const time = element("span", "hint", `${perRank(seconds)} ${perRankWords()}`);
    part("time-legend").append(element("li", "", swatch(`var(--${key})`), share, ` ${label} `, time));
  }
}
