// What the reader's actions set off.
const ACTIONS = {
  svg: saveFigure,
  csv(part) {
    const choices = part.matches(".figure") ? choicesOf(part) : filtersOf(part);
    download(part, choices.map(([, value]) => value), "csv", toCsv(part.querySelector("table")));
  },
  latex: (part) => download(part, [], "tex", stored(part)),
  values(part, button) {
    const values = part.querySelector(".values");
    values.hidden = !values.hidden;
    button.setAttribute("aria-expanded", !values.hidden);
  },
};

// Drawing is asynchronous, so each task waits for the one before it.
let queue = Promise.resolve();
function later(task) {
  delete document.body.dataset.drawn;
  const own = (queue = queue.then(task).then(markWide).catch(console.error));
  own.then(() => own === queue && (document.body.dataset.drawn = ""));
}

async function show() {
  showView();
  filterTables(currentView());
  for (const figure of currentView().querySelectorAll(".figure")) await draw(figure);
}

function changeFilters(change) {
  change();
  later(show);
  remember();
}

filters.addEventListener("change", ({ target }) => changeFilters(() => reconcile(target.name)));
filters.querySelector("button").addEventListener("click", () => changeFilters(clearFilters));
addEventListener("hashchange", () => changeFilters(restore));
for (const part of document.querySelectorAll(".figure, .table")) {
  const redraw = () => later(() => part.matches(".figure") && draw(part));
  part.addEventListener("change", redraw);
  part.addEventListener("toggle", redraw);
  for (const button of part.querySelectorAll("[data-action]")) {
    button.addEventListener("click", () => later(() => ACTIONS[button.dataset.action](part, button)));
  }
}
// The address holds the filters, so a link within the page must leave it as it is.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = document.querySelector(link.hash);
    section.tabIndex = -1;
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  });
}

document.querySelectorAll(".table table").forEach(stackLabels);
restore();
showView();
later(show);
let width = filters.clientWidth;
let timer;
new ResizeObserver(() => {
  if (filters.clientWidth === width) return;
  width = filters.clientWidth;
  clearTimeout(timer);
  timer = setTimeout(() => later(show), 150);
}).observe(filters);
