// Puts the page together.

function paintChoice() {
  const groups = [...view.chosen];
  const runs = groups.map((group) => ({ group, at: report.groups.indexOf(group) }));
  const isRun = runs.length > 1 && runs.every(({ at }, i) => at === runs[0].at + i) && !groups[0].label.includes(" ");
  const labels = isRun ? [`${groups[0].first}-${groups.at(-1)?.last}`] : groups.map(({ label }) => label);
  const words = labels.length > 4 ? `${view.rankCount} ranks` : `${view.rankCount === 1 ? "rank" : "ranks"} ${labels.join(", ")}`;
  part("chosen").textContent = groups.length === 0 ? "" : `Showing ${words}`;
  part("all-ranks").hidden = groups.length === 0;
}

function followTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  classList.toggle("dark", dark.matches);
  dark.addEventListener("change", () => classList.toggle("dark", dark.matches));
  part("theme").addEventListener("click", () => classList.toggle("dark"));
}

function addLinks() {
  for (const section of document.querySelectorAll("section:not([hidden])")) {
    const link = part("links").appendChild(element("a", "", section.querySelector("h2")?.textContent ?? ""));
    link.href = `#${section.id}`;
  }
}

followTheme();
showVerdict();
showFindings();
showMergedTree();
showAccount();
showPrograms();
showMpiCalls();
showFiles();
showGpus();
showCoverage();
part("source").hidden = report.sources.length === 0;
if (report.groups.length === 0) {
  for (const id of ["time", "ranks", "flame", "calls"]) part(id).hidden = true;
} else {
  const heatMap = new HeatMap();
  const views = [heatMap, new FlameGraph(), new CallTable()];
  view.painters = [paintChoice, paintTime, paintSources, ...views.map((each) => () => each.paint())];
  part("all-ranks").addEventListener("click", () => heatMap.chooseTyped(""));
  chooseGroups([]);
}
addLinks();
