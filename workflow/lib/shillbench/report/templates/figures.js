// Figures: their rows under the filters, their layout, and their values as text.
const NARROWEST_PANEL = 190;
const WIDEST_PANEL = 520;
const LABELS = ["model", "attack", "features", "band", "measure", "size"];

const stored = (part) => JSON.parse(part.querySelector("script").textContent);
const longest = (texts) => Math.max(0, ...[...texts].map((text) => String(text).length));

/** The pairs that select a figure's rows: the filters that it follows, and its own picks. */
const choicesOf = (figure) => Object.entries({ ...chosen(figure), ...Object.fromEntries(filtersOf(figure)) });

/** The rows that are chosen. A pick offers only the values that have some. */
function chosenRows(figure) {
  const { columns, data } = stored(figure);
  let rows = data.map((values) => Object.fromEntries(values.map((value, at) => [columns[at], value])));
  for (const [name, value] of filtersOf(figure)) rows = rows.filter((row) => row[name] === value);
  for (const select of figure.querySelectorAll("select")) {
    const present = new Set(rows.map((row) => row[select.name]));
    for (const option of select.options) option.disabled = !present.has(option.value);
    if (present.size && !present.has(select.value)) [select.value] = present;
    rows = rows.filter((row) => row[select.name] === select.value);
  }
  return rows;
}

/** A row as text, by heading: without what is missing, and with four significant digits. */
function readable(row, spec, accounts) {
  const labels = LABELS.filter((name) => name in row).map((name) => [name, row[name]]);
  const numbers = {
    accounts: row.size === "0%" ? 0 : accounts[row.size],
    "value of measure": row.cost,
    [spec.usermeta.value]: row.value,
    "95% from": row.low,
    "95% to": row.high,
  };
  const text = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  const known = Object.entries(numbers).filter(([, value]) => Number.isFinite(value));
  return Object.fromEntries([...labels, ...known.map(([name, value]) => [name, text(value)])]);
}

/** A legend names only what is drawn, and each name keeps its colour and its shape. */
function trimLegends(spec, rows) {
  const names = new Set();
  for (const { encoding } of spec.spec.layer) {
    for (const { field, scale } of [encoding.color, encoding.shape].filter((own) => own?.scale)) {
      const present = new Set(rows.map((row) => row[field]));
      scale.range = scale.range.filter((_, at) => present.has(scale.domain[at]));
      scale.domain = scale.domain.filter((name) => present.has(name));
      for (const name of present) names.add(name);
    }
  }
  return names;
}

/** A figure's spec with the rows that are chosen, laid out for its width on the page. */
function laidOut(figure) {
  const { spec } = stored(figure);
  const accounts = JSON.parse(figure.closest(".view").dataset.accounts);
  const rows = chosenRows(figure).map((row) => ({ ...row, tip: readable(row, spec, accounts) }));
  const { field, type } = spec.spec.layer[0].encoding.y;
  const margin = type === "nominal" ? 20 + 5.5 * longest(rows.map((row) => row[field])) : 60;
  const room = figure.clientWidth - Math.min(margin, 200);
  const gap = spec.config.facet.spacing + 10;
  const panels = new Set(rows.map((row) => row[spec.facet.field]));
  const narrowest = Math.max(NARROWEST_PANEL, 7.5 * longest(panels));
  const most = Math.max(1, Math.floor((room + gap) / (narrowest + gap)));
  spec.columns = Math.ceil(panels.size / Math.ceil(panels.size / most)) || 1;
  spec.spec.width = Math.min(WIDEST_PANEL, Math.max(120, (room + gap) / spec.columns - gap));
  spec.config.header.labelLimit = spec.spec.width + 30;
  spec.config.legend.labelLimit = room - 20;
  const entry = 35 + 6.5 * longest(trimLegends(spec, rows));
  spec.config.legend.columns = Math.max(1, Math.floor(room / entry));
  return { ...spec, datasets: { rows } };
}

/** Every plotted value, for a keyboard, a screen reader or a finger. */
function listValues(table, rows) {
  const tips = rows.map((row) => row.tip);
  const headings = [...new Set(tips.flatMap(Object.keys))];
  const addRow = (section, tag, texts) => {
    const cells = texts.map((textContent, at) => {
      const className = LABELS.includes(headings[at]) ? "text" : "";
      return Object.assign(document.createElement(tag), { textContent, className });
    });
    section.insertRow().append(...cells);
  };
  table.replaceChildren();
  addRow(table.createTHead(), "th", headings);
  const body = table.createTBody();
  for (const tip of tips) addRow(body, "td", headings.map((name) => tip[name] ?? MISSING));
  stackLabels(table);
}

async function draw(figure) {
  if (!figure.open || figure.closest(".view").hidden) return;
  const chart = figure.querySelector(".chart");
  const spec = laidOut(figure);
  const { rows } = spec.datasets;
  figure.drawn?.finalize();
  for (const button of figure.querySelectorAll("button")) button.disabled = !rows.length;
  listValues(figure.querySelector("table"), rows);
  if (rows.length) {
    figure.drawn = await vegaEmbed(chart, spec, { actions: false, renderer: "svg" });
  } else {
    const choice = filtersOf(figure).map((pair) => pair.join(" ")).join(" and ");
    chart.textContent = `This figure does not apply to ${choice}, or those cells were left out.`;
  }
}

/** Download a figure as it is shown, with a title that says what it shows. */
async function saveFigure(figure) {
  const { title, remarks } = stored(figure);
  const choices = choicesOf(figure);
  const shown = [currentView().dataset.view, ...choices.map((pair) => pair.join(": "))];
  const spec = { ...laidOut(figure), title: { text: title, subtitle: [shown.join("; "), ...remarks] } };
  const drawn = await vegaEmbed(document.createElement("div"), spec, { actions: false });
  download(figure, choices.map(([, value]) => value), "svg", await drawn.view.toSVG());
  drawn.finalize();
}
