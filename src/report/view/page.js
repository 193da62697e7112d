"use strict";
// Shows the sheet that sheet.h describes. Text from the program reaches the page only through textContent and fillText.
const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const FIRST_ROWS = 50, LONG_CELL = 40;

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

// Backquotes mark code.
function addSentence(parent, text, className) {
  const paragraph = add(parent, "p", "", className);
  text.split(/`([^`]*)`/).forEach((part, at) => add(paragraph, at % 2 ? "code" : "span", part));
}

// The terminal has no micro sign.
const withMicro = (text) => text.replace(/(?<=\d) us\b/g, " µs");

function showHead() {
  document.title = byId("title").textContent = sheet.title;
  for (const { name, value, field } of sheet.totals) add(add(byId("totals"), "div", name, field), "b", withMicro(value));
  for (const list of ["alerts", "notes"]) for (const text of sheet[list]) addSentence(byId(list), withMicro(text));
}

function addFinding(parent, { cost, heading, fix, edits, warning, details }) {
  const article = add(parent, "article");
  add(article, "b", withMicro(cost));
  addSentence(article, withMicro(heading), "heading");
  if (fix) addSentence(article, `Fix: ${fix}`, "fix");
  for (const { where, text, file } of edits) {
    const edit = add(article, "p", where, "edit");
    edit.title = file;
    if (text) add(edit, "code", text);
  }
  if (warning) add(article, "p", warning, "warning");
  for (const text of details) addSentence(article, text);
}

function showFindings() {
  const section = byId("findings"), findings = sheet.findings ?? [];
  section.hidden = !findings.length;
  for (const finding of findings.filter((each) => !each.isFolded)) addFinding(section, finding);
  if (!sheet.folded) return;
  const folded = add(section, "details");
  add(folded, "summary", sheet.folded);
  for (const finding of findings.filter((each) => each.isFolded)) addFinding(folded, finding);
}

function addCell(line, kind, [text, , longerText]) {
  const cell = add(line, "td", kind === "number" ? withMicro(text) : text, kind);
  if (longerText) cell.title = longerText;
  if (text.length > LONG_CELL) cell.className = "long";
  if (kind === "number" && /^[+-]\d/.test(text)) cell.classList.add(text[0] === "+" ? "more" : "less");
}

const compareTexts = new Intl.Collator("en", { numeric: true }).compare;
const compareCells = ([text, value], [otherText, otherValue]) =>
  value == null && otherValue == null ? compareTexts(text, otherText) : (value ?? 0) - (otherValue ?? 0);

// Only the first rows are made until the rest are asked for, since there may be one for each of thousands of ranks.
function showTable({ id, title, columns, rows, footer }) {
  const section = add(byId("tables"), "section");
  section.id = id;
  add(section, "h2", title);
  const table = add(add(section, "div", "", "scroller"), "table");
  const heading = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const more = add(section, "button", `Show all ${rows.length.toLocaleString("en")} rows`);
  let limit = FIRST_ROWS;
  const fill = () => {
    body.replaceChildren();
    for (const row of rows.slice(0, limit)) {
      const line = add(body, "tr");
      row.forEach((cell, at) => addCell(line, columns[at].kind, cell));
    }
    more.hidden = rows.length <= limit;
  };
  more.onclick = () => {
    limit = Infinity;
    fill();
  };
  columns.forEach(({ title: name, kind }, at) => {
    const cell = add(heading, "th", "", kind);
    // Quantities in mixed units, as in the spread, have no order.
    const button = add(cell, "button", name);
    button.disabled = kind === "number" && rows.every((row) => row[at][1] == null);
    button.onclick = () => {
      const before = cell.getAttribute("aria-sort");
      const descends = before ? before === "ascending" : kind === "number";
      for (const other of heading.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", descends ? "descending" : "ascending");
      rows.sort((a, b) => (descends ? -1 : 1) * compareCells(a[at], b[at]));
      fill();
    };
  });
  if (footer) add(section, "p", withMicro(footer));
  fill();
}

showHead();
showFindings();
sheet.sections.forEach(showTable);
