// The job's steps and its slowest ranks, from both of which ranks can be chosen.

/**
 * @param {string} text
 * @param {Group[]} groups
 */
function choosingCell(text, groups) {
  if (groups.length === 0) return element("td", "whole", text);
  const choose = () => {
    chooseGroups(groups);
    part("flame").scrollIntoView();
  };
  const control = button("name", text, choose);
  control.title = "Narrow the page to this";
  return element("td", "whole", control);
}

function showSteps() {
  const { rows, leftOut } = report.steps;
  const lines = rows.map((step) => {
    const groups = step.groups.map((i) => report.groups[i]);
    if (step.isScript && scriptMatters) groups.push(script);
    return element(
      "tr",
      "",
      choosingCell(step.id, groups),
      numberCell(duration(step.start)),
      numberCell(duration(step.seconds)),
      numberCell(step.isScript && step.groups.length === 0 ? "script" : step.ranks.toLocaleString("en")),
      element("td", "", step.nodes),
      element("td", "", step.state.replaceAll("_", " ")),
      element("td", "code", step.command),
    );
  });
  part("steps").hidden = rows.length < 2;
  part("step-table").append(tableHead(["step", "#start", "#time", "#ranks", "nodes", "state", "command"]), element("tbody", "", ...lines));
  if (leftOut > 0) part("steps").append(element("p", "hint", `${leftOut} more are in the JSON report.`));
}

function showSlowest() {
  const rows = report.slowest.map(({ label, group, node, seconds, median }) =>
    element(
      "tr",
      "",
      choosingCell(label, [report.groups[group]]),
      element("td", "", node),
      numberCell(duration(seconds)),
      numberCell(median > 0 ? `+${percent(seconds / median - 1)}` : ""),
    ),
  );
  part("slowest").hidden = rows.length === 0;
  part("slowest-table").append(
    tableHead(["slowest ranks", "node", "#time outside communication", "#over the median"]),
    element("tbody", "", ...rows),
  );
}
