// Draws the timeline's tracks and the spread of the ranks. Each track has a canvas, so no number of them is too tall.
const AXIS_HEIGHT = 18, QUEUE_HEIGHT = 28, MEMORY_HEIGHT = 48, SPREAD_HEIGHT = 120, TICK_SPACING = 100;

function inUnits(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${units[unit]}`;
}
const asTime = (ns) => inUnits(ns, 1000, ["ns", "µs", "ms", "s"]);
const asBytes = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const asCount = (count) => count.toLocaleString("en");
const largest = (rows, valueOf) => rows.reduce((most, row) => Math.max(most, valueOf(row)), 0);
const colourOf = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function addCanvas(parent, height) {
  const canvas = add(parent, "canvas");
  canvas.style.height = `${height}px`;
  return canvas;
}

// One track for each queue, one for its device's memory, and one for each construct that never finished.
function tracksOf(process) {
  const tracks = [];
  for (const { number, peakBytes } of process.devices) {
    const queues = new Map();
    for (const slice of process.timeline.filter((each) => each.device === number)) {
      if (!queues.has(slice.queue)) queues.set(slice.queue, []);
      queues.get(slice.queue).push(slice);
    }
    for (const [queue, slices] of [...queues].sort(([a], [b]) => a - b))
      tracks.push({ kind: "queue", name: `device ${number} queue ${queue}`, slices });
    const slices = process.memory.filter((each) => each.device === number);
    if (slices.length && peakBytes)
      tracks.push({ kind: "memory", name: `device ${number} memory\npeak ${asBytes(peakBytes)}`, slices, peakBytes });
  }
  for (const each of process.unfinished ?? [])
    tracks.push({ kind: "unfinished", name: "unfinished", slices: [{ ...each, endNs: process.wallNs }] });
  return tracks;
}

// The processes of a run line up by the time of day. Time in which none ran is left out, or two runs that were merged
// would be slivers at either end.
function placeInTime(processes) {
  let reachedNs = 0, previous = null;
  for (const process of [...processes].sort((a, b) => a.startUnixUs - b.startUnixUs)) {
    const startNs = previous ? previous.shiftNs + (process.startUnixUs - previous.startUnixUs) * 1000 : 0;
    process.shiftNs = Math.min(startNs, reachedNs);
    process.followsGap = startNs > reachedNs;
    reachedNs = Math.max(reachedNs, process.shiftNs + process.wallNs);
    previous = process;
  }
}

function addTracks(parent, run) {
  placeInTime(run.processes);
  return run.processes.flatMap((process) => {
    const tracks = tracksOf(process);
    const title = [run.name, run.processCount > 1 && process.name, process.role].filter(Boolean).join(", ");
    if (title && tracks.length) add(parent, "h3", title);
    return tracks.map((track) => {
      add(parent, "span", track.name);
      const canvas = addCanvas(parent, track.kind === "memory" ? MEMORY_HEIGHT : QUEUE_HEIGHT);
      return { ...track, canvas, run, process, title, shiftNs: process.shiftNs };
    });
  });
}

add(byId("tracks"), "span"); // the axis has no name
const axis = addCanvas(byId("tracks"), AXIS_HEIGHT);
const tracks = sheet.runs.flatMap((run) => addTracks(byId("tracks"), run));
const wholeNs = largest(tracks, (track) => track.shiftNs + track.process.wallNs) || 1;
// The stretch of time that is shown, and the width that it is drawn in.
const view = { beginNs: 0, lengthNs: wholeNs, width: 1 };
const xOf = (ns) => ((ns - view.beginNs) / view.lengthNs) * view.width;
const timeAt = (x) => view.beginNs + (x / view.width) * view.lengthNs;

function beginDrawing(canvas, width) {
  const height = parseFloat(canvas.style.height);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return { pen, height };
}

function findTicks() {
  const rough = (view.lengthNs * TICK_SPACING) / view.width;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const endNs = view.beginNs + view.lengthNs;
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, each]) => endNs >= each) ?? ["ns", 1];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  return Array.from({ length: Math.ceil(view.lengthNs / step) }, (_, at) => {
    const ns = (Math.ceil(view.beginNs / step) + at) * step;
    return { x: Math.round(xOf(ns)), label: `${(ns / size).toFixed(decimals)} ${unit}` };
  });
}

// Each column of pixels is as tall as it was busy, so that work shorter than a pixel keeps its proportions.
function drawQueue(pen, height, track, colours) {
  const columns = Math.ceil(view.width);
  const busy = { kernel: new Float64Array(columns), copy: new Float64Array(columns) };
  for (const slice of track.slices) {
    const lengthNs = Math.max(1, slice.endNs - slice.beginNs);
    const left = xOf(track.shiftNs + slice.beginNs), right = xOf(track.shiftNs + slice.beginNs + lengthNs);
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(columns, right); x++) {
      const share = (Math.min(right, x + 1) - Math.max(left, x)) / lengthNs;
      busy.kernel[x] += share * slice.kernelNs;
      busy.copy[x] += share * slice.copyNs;
    }
  }
  for (let x = 0; x < columns; x++) {
    const total = busy.kernel[x] + busy.copy[x];
    if (!total) continue;
    const scale = Math.max(3, Math.min(1, total) * height) / total;
    let bottom = height;
    for (const kind of ["kernel", "copy"]) {
      bottom -= busy[kind][x] * scale;
      pen.fillStyle = colours[kind];
      pen.fillRect(x, bottom, 1, busy[kind][x] * scale);
    }
  }
}

const clampX = (x) => Math.min(Math.max(x, -2), view.width + 2);

function drawMemory(pen, height, track, colours) {
  const yOf = (bytes) => height * (1 - bytes / track.peakBytes);
  pen.beginPath();
  let y = height;
  const stepTo = (ns, bytes) => {
    const x = clampX(xOf(track.shiftNs + ns));
    pen.lineTo(x, y);
    y = yOf(bytes);
    pen.lineTo(x, y);
  };
  for (const slice of track.slices) {
    stepTo(slice.beginNs, slice.peakBytes);
    stepTo(slice.endNs, slice.bytes);
  }
  stepTo(track.process.wallNs, 0);
  pen.fillStyle = colours.memory;
  pen.fill();
  // A peak that is briefer than a pixel would fade away.
  for (const slice of track.slices)
    pen.fillRect(Math.floor(xOf(track.shiftNs + slice.beginNs)), yOf(slice.peakBytes), 1, height);
}

// At least three pixels wide.
function edgesOf(track, slice) {
  const left = clampX(xOf(track.shiftNs + slice.beginNs));
  return { left, width: Math.max(3, clampX(xOf(track.shiftNs + slice.endNs)) - left) };
}

function drawUnfinished(pen, height, track, colours) {
  const { left, width } = edgesOf(track, track.slices[0]);
  pen.fillStyle = colours.alert;
  pen.globalAlpha = 0.45;
  pen.fillRect(left, 0, width, height);
  pen.globalAlpha = 1;
}

function drawTracks(selection) {
  view.width = Math.max(1, axis.clientWidth);
  const names = ["band", "rule", "faint", "ink", "kernel", "copy", "memory", "alert"];
  const colours = Object.fromEntries(names.map((name) => [name, colourOf(name)]));
  const ticks = findTicks();
  for (const track of [{ canvas: axis }, ...tracks]) {
    const { pen, height } = beginDrawing(track.canvas, view.width);
    pen.fillStyle = colours.band;
    if (track.kind) pen.fillRect(0, 0, view.width, height);
    pen.fillStyle = colours.rule;
    for (const { x } of ticks) pen.fillRect(x, 0, 1, height);
    if (!track.kind) {
      pen.fillStyle = colours.faint;
      for (const { x, label } of ticks) if (x + 4 + pen.measureText(label).width < view.width) pen.fillText(label, x + 4, 13);
      continue;
    }
    ({ queue: drawQueue, memory: drawMemory, unfinished: drawUnfinished })[track.kind](pen, height, track, colours);
    pen.fillStyle = colours.alert;
    if (track.process.wasCutShort) pen.fillRect(xOf(track.shiftNs + track.process.wallNs) - 3, 0, 3, height);
    if (selection?.track === track) {
      const { left, width } = edgesOf(track, selection.slice);
      pen.strokeStyle = colours.ink;
      pen.lineWidth = 2;
      pen.strokeRect(left, 1, width, height - 2);
    }
  }
}

// A dot for each process, in the order of the ranks, so that a slow node shows as a cluster.
function drawSpread(canvas) {
  const width = canvas.clientWidth, points = sheet.offloadTimes;
  const { pen, height } = beginDrawing(canvas, width);
  const mostNs = largest(points, ([, ns]) => ns);
  const margin = 20, xOfPoint = (at) => 3 + ((width - 6) * at) / (points.length - 1);
  pen.fillStyle = colourOf("band");
  pen.fillRect(0, margin - 3, width, height - 2 * margin + 6);
  pen.fillStyle = colourOf("kernel");
  const yOfTime = (ns) => height - margin - ((height - 2 * margin) * ns) / (mostNs || 1);
  points.forEach(([, ns], at) => pen.fillRect(xOfPoint(at) - 2, yOfTime(ns) - 2, 4, 4));
  pen.fillStyle = colourOf("faint");
  pen.fillText(`Time in offloading, from 0 to ${asTime(mostNs)}`, 0, 12);
  pen.fillText(points[0][0], 0, height - 3);
  pen.textAlign = "right";
  pen.fillText(points.at(-1)[0], width, height - 3);
}
