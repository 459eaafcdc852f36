// The tables of GPUs, programs, MPI calls and files, and the coverage.

/**
 * @param {string[]} headings
 * @param {HTMLElement[][]} rows
 */
function addGpuTable(headings, rows) {
  const body = element("tbody", "", ...rows.map((cells) => element("tr", "", ...cells)));
  if (rows.length > 0) part("gpu-tables").append(element("div", "panel", element("table", "", tableHead(headings), body)));
}

/** @param {{file?: string | null, line?: number | null}} place */
function placeWords({ file, line }) {
  return file && line ? ` (${file.split("/").at(-1)}:${line})` : "";
}

/**
 * @param {GpuWork} work
 * @param {number} allSeconds
 */
function gpuWorkRows(work, allSeconds) {
  const amounts = (/** @type {GpuAmounts} */ each) => {
    const seconds = each.gpu_seconds ?? each.launch_seconds ?? 0;
    const time = seconds >= 1 ? duration(seconds) : `${(seconds * 1000).toFixed(2)} ms`;
    return [shareCell(seconds / allSeconds), numberCell(seconds ? time : ""), numberCell(each.count?.toLocaleString("en") ?? "")];
  };
  const needs = [work.registers && `${work.registers} registers`, work.spills && "spills", work.bytes && size(work.bytes)];
  const name = nameOnDemand(work.short ?? work.kind ?? "", work.name ?? "");
  const launches = work.launches.map((launch) => {
    const path = launch.frames.map((frame) => frame.function + placeWords(frame)).join(" < ");
    return [...amounts(launch), element("td", "hint", `\u2003from ${path}`), element("td")];
  });
  return [[...amounts(work), element("td", "", name, placeWords(work)), element("td", "number hint", needs.filter(Boolean).join(", "))], ...launches];
}

function showGpus() {
  const { traced, devices, kernels, copies, leftOut } = report.gpu;
  const work = [...kernels, ...copies];
  const allSeconds = sum(work.map((each) => each.gpu_seconds ?? each.launch_seconds ?? 0));
  part("gpu").hidden = devices.length + work.length === 0;
  addGpuTable(
    ["#busy", "#peak memory", "GPU"],
    devices.map((gpu) => [
      gpu.busy_share === null ? numberCell("unknown") : gpu.busy_share > 0 ? shareCell(gpu.busy_share) : numberCell("0%"),
      numberCell(gpu.peak_memory_bytes === null ? "" : size(gpu.peak_memory_bytes)),
      element("td", "", `${gpu.name ?? "GPU"} ${gpu.index} on ${gpu.node}`),
    ]),
  );
  addGpuTable(
    ["#share", traced ? "#GPU time" : "#CPU time in launches", "#count", "kernel or copy, over all ranks", ""],
    work.flatMap((each) => gpuWorkRows(each, allSeconds)),
  );
  if (leftOut > 0) part("gpu-tables").append(element("p", "hint", `${leftOut} more are in the JSON report.`));
}

function showPrograms() {
  const allSeconds = sum(report.programs.map((program) => program.cpu_seconds));
  const rows = report.programs.map((program) =>
    element(
      "tr",
      "",
      shareCell(program.cpu_seconds / allSeconds),
      numberCell(duration(program.cpu_seconds)),
      ...[program.runs, program.failures].map((count) => numberCell(count.toLocaleString("en"))),
      ...[program.peak_rss_bytes, program.read_bytes, program.written_bytes].map((bytes) => numberCell(bytes === null ? "" : size(bytes))),
      element("td", "", program.name),
    ),
  );
  part("programs").hidden = rows.length < 2;
  part("program-table").append(
    tableHead(["#share", "#CPU time", "#runs", "#failed", "#peak memory", "#read", "#written", "program"]),
    element("tbody", "", ...rows),
  );
}

function showMpiCalls() {
  const allSeconds = sum(report.mpiCalls.map((site) => site.seconds));
  const rows = report.mpiCalls
    .filter((site) => site.seconds > allSeconds / 1000)
    .map(({ call, place, count, mean_bytes: bytes, seconds, wait_seconds: waitSeconds }) =>
      element(
        "tr",
        "",
        shareCell(seconds / allSeconds),
        numberCell(duration(seconds)),
        numberCell(percent(waitSeconds / seconds)),
        numberCell(count.toLocaleString("en")),
        numberCell(bytes === null ? "" : size(bytes)),
        element("td", "", call),
        element("td", "", place?.file ? `${place.file.split("/").pop()}:${place.line}` : (place?.function ?? "")),
      ),
    );
  part("mpi-calls").hidden = rows.length === 0;
  part("mpi-table").append(
    tableHead(["#share", "#time of all ranks", "#waiting", "#calls", "#mean size", "call", "from"]),
    element("tbody", "", ...rows),
  );
}

function showFiles() {
  const allSeconds = sum(report.files.map((file) => file.seconds));
  const rows = report.files
    .filter((file) => file.seconds > allSeconds / 1000)
    .map((file) =>
      element(
        "tr",
        "",
        shareCell(file.seconds / allSeconds),
        numberCell(duration(file.seconds)),
        element("td", "", file.operation),
        ...[file.read_bytes + file.written_bytes, file.request_bytes].map((bytes) => numberCell(bytes ? size(bytes) : "")),
        numberCell(file.rank_count > 0 ? file.rank_count.toLocaleString("en") : "script"),
        element("td", "", file.file_system ?? ""),
        element("td", "", file.path ?? "[unknown]"),
        element("td", "", file.place ? file.place.function + placeWords(file.place) : ""),
      ),
    );
  const rankSeconds = sum(allGroups.map(secondsOf));
  part("files").hidden = rows.length === 0 || allSeconds < rankSeconds / 100;
  part("file-table").append(
    tableHead(["#share", "#time of all ranks", "mostly", "#bytes", "#request", "#ranks", "type", "file", "from"]),
    element("tbody", "", ...rows),
  );
}

function showCoverage() {
  part("coverage-list").append(...[...report.coverage, ...report.merged].map((line) => element("li", "", line)));
  part("merged").textContent = report.merged.join(" ");
}
