// Tables: their filters, their labels on a narrow screen, and their CSV.
const MISSING = "\u2013";
const NUMBER = /^[+\u2212-]?\d[\d,]*(\.\d+)?(e[+-]\d+)?%?$/;
const FORMULA = /^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;
const FORMULA_AFTER_A_BREAK = /([;\t\r\n])(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/g;

const isLabel = (cell) => cell.classList.contains("text");

function filterTables(view) {
  const wanted = chosen(filters);
  for (const element of view.querySelectorAll("[data-model], [data-attack]")) {
    const lacks = (name) => element.dataset[name]?.split(" ").includes(wanted[name]) === false;
    element.hidden = FILTERS.some((name) => wanted[name] && lacks(name));
  }
  for (const table of view.querySelectorAll(".table")) {
    table.hidden = !table.querySelector("tbody tr:not([hidden]) td:not(.text, [hidden])");
  }
}

/** On a narrow screen the first cell of a row stands for all its labels, and stays in view. */
function stackLabels(table) {
  for (const row of table.rows) {
    const [first, ...rest] = [...row.cells].filter(isLabel);
    if (rest.length) first.dataset.rest = rest.map((cell) => cell.textContent).join("\n");
    if (first && !first.textContent) first.dataset.first = row.dataset.attack ?? "";
  }
}

/** Say above each table whether it is wider than the page. */
function markWide() {
  for (const scroll of document.querySelectorAll("details[open] .scroll")) {
    if (!scroll.previousElementSibling?.matches(".wide")) {
      const hint = Object.assign(document.createElement("p"), { className: "wide" });
      hint.textContent = "Scroll sideways for more columns \u2192";
      scroll.before(hint);
    }
    scroll.previousElementSibling.hidden = scroll.scrollWidth <= scroll.clientWidth + 1;
  }
}

/** A number as a spreadsheet reads one. Anything else is quoted, and is never a formula. */
function csvField(text, isText) {
  if (text === MISSING || !text) return "";
  if (!isText && NUMBER.test(text)) return text.replace("\u2212", "-").replace(/^\+|,/g, "");
  const defused = text.replace(FORMULA, "'$&").replace(FORMULA_AFTER_A_BREAK, "$1'");
  return `"${defused.replaceAll('"', '""')}"`;
}

/** The rows and columns that are shown. Intervals and tests get columns of their own. */
function toCsv(table) {
  const shown = (row) => [...row.cells].filter((cell) => !cell.hidden);
  const headings = [...table.tHead.rows].map((row) =>
    shown(row).flatMap((cell) => Array(cell.colSpan).fill(cell.textContent)),
  );
  const rows = [...table.tBodies[0].rows].filter((row) => !row.hidden);
  const cells = rows.map(shown);
  const columns = headings[0].flatMap((_, at) => {
    const title = headings.map((row) => row[at]).join(" ").trim();
    const own = cells.map((row) => row[at]);
    const texts = own.map((cell, line) => {
      const nodes = [...cell.childNodes].filter((node) => !node.matches?.("small, .mark"));
      // A grid names each attack on its first row alone.
      return nodes.map((node) => node.textContent).join("") || (at ? "" : rows[line].dataset.attack);
    });
    const extras = {
      "95% interval": own.map((cell) => cell.querySelector("small")?.textContent),
      test: own.map((cell) => cell.querySelector(".mark")?.title),
    };
    const column = (name, values, isText) => [
      csvField(name, true),
      ...values.map((value) => csvField(value, isText)),
    ];
    return [
      column(title, texts, own.some(isLabel)),
      ...Object.entries(extras)
        .filter(([, values]) => values.some(Boolean))
        .map(([name, values]) => column(`${title} ${name}`, values, true)),
    ];
  });
  const lines = columns[0].map((_, line) => columns.map((column) => column[line]).join(","));
  return `\ufeff${lines.join("\r\n")}\r\n`;
}
