"use strict";
// Text from the program reaches the page only through textContent and fillText.
const report = JSON.parse(document.getElementById("report").textContent);
const { processes } = report;
const constructsByFingerprint = new Map(report.constructs.map((row) => [row.fingerprint, row]));

function inUnits(value, step, units) {
  if (!value) return "–";
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${units[unit]}`;
}
const asTime = (ns) => inUnits(ns, 1000, ["ns", "µs", "ms", "s"]);
const asBytes = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const asCount = (count) => count.toLocaleString("en");
const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
const largest = (rows, valueOf) => rows.reduce((most, row) => Math.max(most, valueOf(row)), 0);
const totalNs = (row) => row.kernelNs + row.copyNs + row.overheadNs;
const labelOf = (row) => (row.line ? `${row.file ? row.file.split("/").pop() : row.function}:${row.line}` : row.site ?? "");
const nameOf = (process) => (process.rank === null ? `${process.program} (${process.pid})` : `rank ${process.rank}`);

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function showTotals() {
  const programs = [...new Set(processes.map((process) => process.program))].join(", ") || "nothing was recorded";
  document.title = `Ferry report: ${programs}${processes.length > 1 ? `, ${processes.length} processes` : ""}`;
  document.getElementById("title").textContent = document.title;
  const peak = largest(processes.flatMap((process) => process.devices), (device) => device.peakBytes);
  for (const [name, value, colour] of [
    ["wall time", asTime(largest(processes, (process) => process.wallNs))],
    ["kernels", asTime(sum(processes, "kernelNs")), "kernel"],
    ["copies", asTime(sum(processes, "copyNs")), "copy"],
    ["runtime overhead", asTime(sum(processes, "overheadNs")), "overhead"],
    ["to devices", asBytes(sum(processes, "bytesToDevice")), "copy"],
    ["from devices", asBytes(sum(processes, "bytesFromDevice")), "copy"],
    ["peak device memory", asBytes(peak), "memory"],
    ["wasted", report.waste.length ? asTime(sum(report.waste, "timeNs")) : "none"],
  ]) {
    const tile = add(document.getElementById("totals"), "div", name);
    add(tile, "b", value);
    if (colour) tile.style.setProperty("--mark", `var(--${colour})`);
  }
}

function showNotes() {
  const note = (text) => add(document.getElementById("notes"), "p", text);
  const resolution = largest(processes, (process) => process.resolutionNs);
  if (resolution) note(`The timeline is thinned: work within ${asTime(resolution)} is drawn as one bar. The tables count everything.`);
  if (sum(report.constructs, "estimatedCount")) note("The GPU timed a sample of the short constructs, and the rest are estimated from it.");
  if (sum(processes, "unfinishedConstructs")) note("Constructs that were still running when the program ended are counted, but not timed.");
  if (report.constructs.some((row) => !row.file)) note("Build with -g, which would name the variables, files and lines.");
}

// A column sorts by `value`, and shows it through `format` if it is a number.
const column = (title, value, format) => ({ title, format, value: typeof value === "string" ? (row) => row[value] ?? "" : value });

function fillCell(cell, { title, value, format }, row) {
  if (title === "fix") value(row).split("`").forEach((part, at) => add(cell, at % 2 ? "code" : "span", part));
  else cell.textContent = format ? format(value(row)) : value(row);
  if (format || ["kind", "place"].includes(title)) cell.className = format ? "number" : "tight";
  if (["place", "declared"].includes(title) && row.file) cell.title = row.file;
}

function showTable(id, title, rows, columns) {
  if (!rows.length) return;
  const section = add(document.getElementById("tables"), "section");
  section.id = id;
  add(section, "h2", title);
  const table = add(section, "table");
  const heading = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const lines = rows.map((row) => ({ row, element: add(body, "tr") }));
  for (const each of columns) {
    for (const { row, element } of lines) fillCell(add(element, "td"), each, row);
    const cell = add(heading, "th");
    if (each.format) cell.className = "number";
    add(cell, "button", each.title).onclick = () => {
      const before = cell.getAttribute("aria-sort");
      const descends = before ? before === "ascending" : Boolean(each.format);
      for (const other of heading.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const compare = each.format ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
      lines.sort((a, b) => (descends ? -1 : 1) * compare(each.value(a.row), each.value(b.row)));
      for (const { element } of lines) body.append(element);
    };
  }
}

function showTables() {
  const times = [column("kernel", "kernelNs", asTime), column("copy", "copyNs", asTime), column("overhead", "overheadNs", asTime)];
  const bytes = [column("to device", "bytesToDevice", asBytes), column("from device", "bytesFromDevice", asBytes)];
  const count = column("count", "count", asCount);
  const imbalance = (title, slowestNs, allNs) =>
    column(title, (row) => (slowestNs(row) * processes.length) / (allNs(row) || 1), (ratio) => `${ratio.toFixed(2)}×`);
  const isMerged = processes.length > 1;
  const offloadNs = processes.reduce((total, process) => total + totalNs(process), 0);
  showTable("waste", "Waste", report.waste, [
    column("cost", "timeNs", asTime), column("kind", "kind"), column("variable", "variable"),
    column("place", (row) => labelOf(constructsByFingerprint.get(row.construct) ?? row)), count,
    column("bytes", "bytes", asBytes), column("what happened", "reason"), column("fix", "fix")]);
  showTable("constructs", "Constructs", report.constructs, [
    column("place", labelOf), column("kind", "kind"), column("function", "function"), count, column("total", totalNs, asTime),
    ...times, ...bytes, ...(isMerged ? [imbalance("imbalance", (row) => row.maxProcessNs, totalNs)] : [])]);
  showTable("variables", "Variables", report.variables, [
    column("name", "name"), column("declared", labelOf), bytes[0], column("times sent", "transfersToDevice", asCount), bytes[1],
    column("times received", "transfersFromDevice", asCount), times[1], column("allocations", "allocations", asCount)]);
  showTable("hostRegions", "Regions that ran on the host", report.hostRegions, [
    column("place", labelOf), column("function", "function"), count, column("reason", "reason")]);
  showTable("processes", "Processes", isMerged ? processes : [], [
    column("process", nameOf), column("host", "host"), column("wall", "wallNs", asTime), ...times, ...bytes,
    imbalance("against the mean", totalNs, () => offloadNs)]);
  showTable("devices", "Devices", processes.flatMap((process) => process.devices.map((device) => ({ ...device, process }))), [
    ...(isMerged ? [column("process", (row) => nameOf(row.process))] : []), column("device", (row) => `${row.number}: ${row.name}`),
    column("peak memory", "peakBytes", asBytes), column("start-up", "startupNs", asTime)]);
}

const AXIS_HEIGHT = 22, QUEUE_HEIGHT = 28, MEMORY_HEIGHT = 52, GAP = 4;
const MARGIN = processes.length > 1 ? 210 : 130;

// One track for each queue, then one for its device's memory. Processes line up by the time of day.
function makeTracks() {
  const tracks = [];
  const origin = Math.min(...processes.map((process) => process.startUnixUs));
  let top = AXIS_HEIGHT;
  for (const process of processes) {
    const shift = (process.startUnixUs - origin) * 1000;
    const prefix = processes.length > 1 ? `${nameOf(process)} ` : "";
    const addTrack = (name, slices, height, peak) => {
      tracks.push({ name: prefix + name, slices, top, height, peak, shift, endNs: process.wallNs });
      top += height + GAP;
    };
    for (const { number, peakBytes } of process.devices) {
      const slices = process.timeline.filter((slice) => slice.device === number);
      for (const queue of [...new Set(slices.map((slice) => slice.queue))].sort((a, b) => a - b))
        addTrack(`device ${number} queue ${queue}`, slices.filter((slice) => slice.queue === queue), QUEUE_HEIGHT);
      if (peakBytes) addTrack(`device ${number} memory`, process.memory.filter((slice) => slice.device === number), MEMORY_HEIGHT, peakBytes);
    }
  }
  return { tracks, height: top };
}

const canvas = document.getElementById("timeline");
const pen = canvas.getContext("2d");
const { tracks, height: canvasHeight } = makeTracks();
const wholeNs = largest(tracks, (track) => track.shift + track.endNs) || 1;
let view = { beginNs: 0, lengthNs: wholeNs };
const plotWidth = () => Math.max(1, canvas.clientWidth - MARGIN);
const xOf = (ns) => MARGIN + ((ns - view.beginNs) / view.lengthNs) * plotWidth();
const timeAt = (x) => view.beginNs + ((x - MARGIN) / plotWidth()) * view.lengthNs;
const colourOf = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);

function drawAxis() {
  const rough = (view.lengthNs * 110) / plotWidth();
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, each]) => view.beginNs + view.lengthNs >= each) ?? ["ns", 1];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  for (let ns = Math.ceil(view.beginNs / step) * step; ns < view.beginNs + view.lengthNs; ns += step) {
    pen.fillStyle = colourOf("rule");
    pen.fillRect(Math.round(xOf(ns)), 4, 1, canvasHeight - 4 - GAP);
    pen.fillStyle = colourOf("faint");
    pen.fillText(`${(ns / size).toFixed(decimals)} ${unit}`, xOf(ns) + 4, 14);
  }
}

// Each column of pixels is as tall as it was busy, so that work shorter than a pixel keeps its proportions.
function drawQueue(track) {
  const columns = Math.ceil(plotWidth());
  const busy = { kernel: new Float64Array(columns), copy: new Float64Array(columns) };
  for (const slice of track.slices) {
    const left = xOf(track.shift + slice.beginNs) - MARGIN;
    const lengthNs = Math.max(1, slice.endNs - slice.beginNs);
    const right = xOf(track.shift + slice.beginNs + lengthNs) - MARGIN;
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(columns, right); x++) {
      const share = (Math.min(right, x + 1) - Math.max(left, x)) / lengthNs;
      busy.kernel[x] += share * slice.kernelNs;
      busy.copy[x] += share * slice.copyNs;
    }
  }
  const colours = { kernel: colourOf("kernel"), copy: colourOf("copy") };
  for (let x = 0; x < columns; x++) {
    const total = busy.kernel[x] + busy.copy[x];
    const scale = total ? Math.max(3, Math.min(1, total) * track.height) / total : 0;
    let bottom = track.top + track.height;
    for (const kind of ["kernel", "copy"]) {
      pen.fillStyle = colours[kind];
      pen.fillRect(MARGIN + x, (bottom -= busy[kind][x] * scale), 1, busy[kind][x] * scale);
    }
  }
}

function drawMemory(track) {
  const yOf = (bytes) => track.top + track.height * (1 - bytes / track.peak);
  pen.beginPath();
  let y = yOf(0);
  const stepTo = (ns, bytes) => {
    const x = Math.min(Math.max(xOf(track.shift + ns), MARGIN), canvas.clientWidth);
    pen.lineTo(x, y);
    pen.lineTo(x, (y = yOf(bytes)));
  };
  for (const slice of track.slices) {
    stepTo(slice.beginNs, slice.peakBytes);
    stepTo(slice.endNs, slice.bytes);
  }
  stepTo(track.endNs, 0);
  pen.fillStyle = colourOf("memory");
  pen.fill();
  // A peak that is briefer than a pixel would fade away.
  for (const slice of track.slices) {
    const x = Math.floor(xOf(track.shift + slice.beginNs));
    if (x >= MARGIN) pen.fillRect(x, yOf(slice.peakBytes), 1, yOf(0) - yOf(slice.peakBytes));
  }
  pen.fillStyle = colourOf("faint");
  pen.fillText(`peak ${asBytes(track.peak)}`, 0, track.top + 34, MARGIN - 8);
}

function draw() {
  canvas.style.height = `${canvasHeight}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvasHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.fillStyle = colourOf("band");
  for (const track of tracks) pen.fillRect(MARGIN, track.top, plotWidth(), track.height);
  drawAxis();
  for (const track of tracks) {
    pen.fillStyle = colourOf("ink");
    pen.fillText(track.name, 0, track.top + 18, MARGIN - 8);
    (track.peak ? drawMemory : drawQueue)(track);
  }
}

function setView(beginNs, lengthNs) {
  view = { beginNs: Math.max(0, Math.min(beginNs, wholeNs - lengthNs)), lengthNs };
  draw();
}

function describeAt(x, y) {
  const track = tracks.find((each) => y >= each.top && y < each.top + each.height);
  if (!track || x < MARGIN) return "";
  const ns = timeAt(x) - track.shift;
  const reach = (2 * view.lengthNs) / plotWidth();
  if (track.peak) {
    const slice = track.slices.findLast((each) => each.beginNs <= ns);
    return slice ? `${asBytes(ns <= slice.endNs ? slice.peakBytes : slice.bytes)} in use` : "";
  }
  const within = (slack) => track.slices.find((each) => each.beginNs - slack <= ns && ns <= each.endNs + slack);
  const slice = within(0) ?? within(reach);
  if (!slice) return "";
  const construct = constructsByFingerprint.get(slice.construct);
  const name = construct ? `${construct.kind} ${labelOf(construct)} ${construct.function ?? ""}` : "";
  const lead = slice.count > 1 ? `${asCount(slice.count)} kernels and copies, among them\n` : "";
  return `${lead}${name}\nkernel ${asTime(slice.kernelNs)}, copy ${asTime(slice.copyNs)}`;
}

function listen() {
  const tip = document.getElementById("tip");
  const xIn = (event) => event.clientX - canvas.getBoundingClientRect().left;
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.shiftKey) return;
    event.preventDefault();
    const pivot = timeAt(xIn(event));
    const lengthNs = Math.min(wholeNs, Math.max(100, view.lengthNs * 1.004 ** (event.deltaY || event.deltaX)));
    setView(pivot - ((pivot - view.beginNs) * lengthNs) / view.lengthNs, lengthNs);
  }, { passive: false });
  canvas.onpointermove = (event) => {
    if (event.buttons) setView(view.beginNs - (event.movementX * view.lengthNs) / plotWidth(), view.lengthNs);
    tip.textContent = describeAt(xIn(event), event.clientY - canvas.getBoundingClientRect().top);
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  };
  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.ondblclick = () => setView(0, wholeNs);
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
}

showTotals();
showNotes();
showTables();
draw();
listen();
