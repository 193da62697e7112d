// The timeline's tooltips, and moving about in it by mouse, touch and keyboard.
const SHORTEST_VIEW_NS = 100, ZOOM_STEP = 2, MOUSE_REACH = 2, FINGER_REACH = 12, TAP_SLOP = 6;
const area = byId("tracks"), tip = byId("tip");
// What the tooltip is about: the piece that a key or a tap selected, or else whatever is under the mouse.
let selection = null, mouse = null;

function describeWork({ run }, slice) {
  const construct = run.constructs[slice.construct];
  const name = construct?.name ?? "an unknown construct";
  const lines = slice.count > 1
    ? [`${asCount(slice.count)} kernels and copies within ${asTime(slice.endNs - slice.beginNs)}, drawn as one`,
       `Together: kernels ${asTime(slice.kernelNs)}, copies ${asTime(slice.copyNs)}`, `One of them is from ${name}`]
    : [name, slice.kernelNs ? `kernel ${asTime(slice.kernelNs)}` : `copy ${asTime(slice.copyNs)}`];
  if (construct?.estimatedCount)
    lines.push(`May be estimated: the GPU timed ${asCount(construct.count - construct.estimatedCount)} of this construct's ` +
               `${asCount(construct.count)} executions`);
  return lines.join("\n");
}

function describe({ track, slice, ns }) {
  if (track.kind === "queue") return describeWork(track, slice);
  if (track.kind === "unfinished")
    return `${track.run.constructs[slice.construct]?.name}\nstill running at the end, after ${asTime(slice.endNs - slice.beginNs)}`;
  const isPeak = ns <= slice.endNs && slice.peakBytes > slice.bytes;
  return isPeak ? `up to ${asBytes(slice.peakBytes)} in use` : `${asBytes(slice.bytes)} in use`;
}

// For those who cannot see where the selection is.
function locate({ track, slice }) {
  return `${[track.title, track.name.split("\n")[0], `at ${asTime(slice.beginNs)}`].filter(Boolean).join(", ")}\n`;
}

const distanceOf = (slice, ns) => Math.max(0, slice.beginNs - ns, ns - slice.endNs);
const nearestSlice = (track, ns) => track.slices.reduce((best, each) => (distanceOf(each, ns) < distanceOf(best, ns) ? each : best));
const xIn = (clientX) => clientX - axis.getBoundingClientRect().left;

// `reach` is in pixels.
function findPieceAt({ clientX, clientY }, reach) {
  const canvas = document.elementFromPoint(clientX, clientY);
  const track = tracks.find((each) => each.canvas === canvas);
  if (!track) return null;
  const ns = timeAt(xIn(clientX)) - track.shiftNs;
  if (track.kind === "memory") {
    const slice = track.slices.findLast((each) => each.beginNs <= ns);
    return slice && ns <= track.process.wallNs ? { track, slice, ns } : null;
  }
  const slice = nearestSlice(track, ns);
  const isNear = distanceOf(slice, ns) <= (reach * view.lengthNs) / view.width;
  return isNear ? { track, slice, ns: Math.min(Math.max(ns, slice.beginNs), slice.endNs) } : null;
}

// Below the track, or above it if there is no room, and always within the window.
function updateTip() {
  const piece = selection ?? (mouse && findPieceAt(mouse, MOUSE_REACH));
  const x = piece ? xOf(piece.track.shiftNs + piece.ns) : NaN;
  const isInView = x >= -MOUSE_REACH && x <= view.width + MOUSE_REACH;
  const text = isInView ? (selection ? locate(piece) : "") + describe(piece) : "";
  if (tip.textContent !== text) tip.textContent = text;
  if (!text) return;
  const box = piece.track.canvas.getBoundingClientRect(), { clientWidth } = document.documentElement;
  const left = Math.max(8, Math.min(box.left + x + 8, clientWidth - tip.offsetWidth - 8));
  const top = box.bottom + 4 + tip.offsetHeight <= innerHeight ? box.bottom + 4 : box.top - 4 - tip.offsetHeight;
  tip.style.translate = `${left}px ${top}px`;
}

function redraw() {
  drawTracks(selection);
  updateTip();
}

function setView(beginNs, lengthNs) {
  view.lengthNs = lengthNs;
  view.beginNs = Math.max(0, Math.min(beginNs, wholeNs - lengthNs));
  redraw();
}

// The time `pivotNs` stays where it is on the screen, or moves by `shift` pixels.
function zoom(factor, pivotNs, shift = 0) {
  const lengthNs = Math.min(wholeNs, Math.max(SHORTEST_VIEW_NS, view.lengthNs / factor));
  setView(pivotNs - ((xOf(pivotNs) + shift) / view.width) * lengthNs, lengthNs);
}

const isShown = (ns) => ns >= view.beginNs && ns <= view.beginNs + view.lengthNs;
function focusNs() {
  const selectedNs = selection ? selection.track.shiftNs + selection.ns : -1;
  return isShown(selectedNs) ? selectedNs : view.beginNs + view.lengthNs / 2;
}

function select(track, slice) {
  selection = { track, slice, ns: (slice.beginNs + slice.endNs) / 2 };
  const ns = track.shiftNs + selection.ns;
  track.canvas.scrollIntoView({ block: "nearest" });
  setView(isShown(ns) ? view.beginNs : ns - view.lengthNs / 2, view.lengthNs);
}

// The first step selects the first piece in view. A step beyond the end stays there.
function step(trackSteps, sliceSteps) {
  const within = (list, at) => list[Math.max(0, Math.min(list.length - 1, at))];
  const track = selection ? within(tracks, tracks.indexOf(selection.track) + trackSteps) : tracks[0];
  const ns = selection ? selection.track.shiftNs + selection.ns : view.beginNs;
  const from = selection?.track === track ? selection.slice : nearestSlice(track, ns - track.shiftNs);
  const steps = selection || !Number.isFinite(sliceSteps) ? sliceSteps : 0;
  select(track, within(track.slices, track.slices.indexOf(from) + steps));
}

function deselect() {
  selection = null;
  redraw();
}

const zoomIn = () => zoom(ZOOM_STEP, focusNs());
const zoomOut = () => zoom(1 / ZOOM_STEP, focusNs());
const showAll = () => setView(0, wholeNs);
const pan = (share) => setView(view.beginNs + share * view.lengthNs, view.lengthNs);
const KEYS = {
  "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: showAll, Escape: deselect,
  ArrowLeft: (isShifted) => (isShifted ? pan(-0.25) : step(0, -1)),
  ArrowRight: (isShifted) => (isShifted ? pan(0.25) : step(0, 1)),
  ArrowUp: () => step(-1, 0), ArrowDown: () => step(1, 0), Home: () => step(0, -Infinity), End: () => step(0, Infinity),
};

function listenToKeys() {
  area.onkeydown = (event) => {
    if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key](event.shiftKey);
  };
  area.onblur = (event) => byId("timeline").contains(event.relatedTarget) || deselect();
  byId("zoomIn").onclick = zoomIn;
  byId("zoomOut").onclick = zoomOut;
  byId("zoomAll").onclick = showAll;
}

// One pointer drags, and two pinch. A finger cannot hover, so its tap selects.
function listenToPointers() {
  const held = new Map();
  let travel = 0;
  const middle = () => [...held.values()].reduce((total, x) => total + x, 0) / held.size;
  const span = () => Math.max(FINGER_REACH, Math.max(...held.values()) - Math.min(...held.values()));
  area.onpointerdown = (event) => {
    if (event.button) return;
    travel = held.size ? Infinity : 0;
    held.set(event.pointerId, xIn(event.clientX));
    area.setPointerCapture(event.pointerId);
  };
  area.onpointermove = (event) => {
    mouse = event.pointerType === "mouse" ? event : null;
    if (held.has(event.pointerId)) {
      const before = { middle: middle(), span: span() };
      held.set(event.pointerId, xIn(event.clientX));
      travel += Math.abs(middle() - before.middle);
      zoom(span() / before.span, timeAt(before.middle), middle() - before.middle);
    } else if (selection && (event.movementX || event.movementY)) deselect();
    else updateTip();
  };
  area.onpointerup = (event) => {
    held.delete(event.pointerId);
    if (event.pointerType === "mouse" || travel > TAP_SLOP) return;
    selection = findPieceAt(event, FINGER_REACH);
    redraw();
  };
  area.onpointercancel = (event) => held.delete(event.pointerId);
  area.onpointerleave = () => {
    mouse = null;
    updateTip();
  };
  area.ondblclick = showAll;
  area.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.shiftKey) return;
    event.preventDefault();
    mouse = event;
    selection = null;
    zoom(1.004 ** -(event.deltaY || event.deltaX), timeAt(xIn(event.clientX)));
  }, { passive: false });
}

function explainTimeline() {
  const note = (text) => add(byId("timeline"), "p", text);
  for (const { processes, processCount } of sheet.runs.filter((run) => run.processes.length < run.processCount))
    note(`${processes.length} of ${asCount(processCount)} processes are drawn. To see others, give ferry show their files.`);
  if (tracks.some((track) => track.process.followsGap)) note("Time in which none of these processes ran is left out.");
  const resolutionNs = largest(tracks, (track) => track.process.resolutionNs);
  if (resolutionNs) note(`The timeline is thinned: work within ${asTime(resolutionNs)} is drawn as one bar. The tables count everything.`);
}

function keepDrawn(element, draw) {
  draw();
  new ResizeObserver(draw).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

if (tracks.length) {
  byId("timeline").hidden = false;
  explainTimeline();
  keepDrawn(axis, redraw);
  listenToKeys();
  listenToPointers();
  addEventListener("scroll", updateTip);
}
if (sheet.offloadTimes) {
  byId("timeline").before(byId("spread"));
  const chart = addCanvas(byId("spread"), SPREAD_HEIGHT);
  chart.role = "img";
  chart.ariaLabel = "Each process's time in offloading";
  keepDrawn(chart, () => drawSpread(chart));
}
