// Puts the page together.

/** @param {Group[]} groups */
function choiceWords(groups) {
  if (groups.includes(script)) return groups.length === 1 ? "the script" : "the script and its ranks";
  const first = report.groups.indexOf(groups[0]);
  const isRun = groups.length > 1 && groups.every((group, i) => group === report.groups[first + i]) && !groups[0].label.includes(" ");
  const labels = isRun ? [`${groups[0].first}-${groups.at(-1)?.last}`] : groups.map(({ label }) => label);
  if (labels.length > 4) return `${view.rankCount} ranks`;
  if (groups[0].label.includes(" ")) return labels.join(", ");
  return `${view.rankCount === 1 ? "rank" : "ranks"} ${labels.join(", ")}`;
}

function paintChoice() {
  const groups = [...view.chosen];
  part("chosen").textContent = groups.length === 0 ? "" : `Showing ${choiceWords(groups)}`;
  part("all-ranks").hidden = groups.length === 0;
}

function addLinks() {
  part("night").hidden = report.nightLink === "";
  part("night").setAttribute("href", report.nightLink);
  for (const section of document.querySelectorAll("section:not([hidden])")) {
    const link = part("links").appendChild(element("a", "", section.querySelector("h2")?.textContent ?? ""));
    link.href = `#${section.id}`;
  }
}

const flameGraph = new FlameGraph();
showVerdict();
showFindings((call) => flameGraph.show(call));
showMergedTree();
showAccount();
showSteps();
showSlowest();
showPrograms();
showMpiCalls();
showFiles();
showGpus();
showCoverage();
part("ranks").hidden = report.groups.length === 0;
if (report.groups.length > 0) {
  const heatMap = new HeatMap();
  view.painters.push(() => heatMap.paint());
}
for (const id of ["time", "flame", "calls"]) part(id).hidden = allGroups.length === 0;
if (allGroups.length > 0) {
  const callTable = new CallTable();
  view.painters.push(paintChoice, paintTime, () => flameGraph.paint(), () => callTable.paint());
}
view.painters.push(paintSources);
part("all-ranks").addEventListener("click", () => chooseGroups([]));
chooseGroups([]);
addLinks();
