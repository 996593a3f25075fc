// The choice of view, model and attack. It is kept in the address, so that it survives a reload.
const FILTERS = ["model", "attack"];
const filters = document.querySelector("#filters");
const views = [...document.querySelectorAll(".view")];
const filter = (name) => filters.querySelector(`[name=${name}]`);
const currentView = () => views.find((view) => view.dataset.view === filter("view").value);
const offers = (view, name, value) => !value || JSON.parse(view.dataset.names)[name].includes(value);

/** The chosen value of each select below an element, without those set to all. */
function chosen(element) {
  const selects = [...element.querySelectorAll("select")];
  return Object.fromEntries(selects.filter((s) => s.value).map((s) => [s.name, s.value]));
}

/** The filters that are set, as pairs: those that change a table or figure, or those that do not. */
function filtersOf(part, isFollowed = true) {
  const follows = part.dataset.follows?.split(" ");
  const set = Object.entries(chosen(filters)).filter(([name]) => FILTERS.includes(name));
  return follows ? set.filter(([name]) => follows.includes(name) === isFollowed) : [];
}

/** Go to the nearest view that has a newly chosen name, and drop the filters that the view lacks. */
function reconcile(changed) {
  if (FILTERS.includes(changed)) {
    const now = currentView().dataset;
    const weights = { dataset: 4, intent: 2, k: 1 };
    const likeness = ({ dataset }) =>
      Object.keys(weights).reduce((sum, key) => sum + weights[key] * (dataset[key] === now[key]), 0);
    const able = views.filter((view) => offers(view, changed, filter(changed).value));
    const [nearest] = able.sort((a, b) => likeness(b) - likeness(a));
    if (nearest) filter("view").value = nearest.dataset.view;
  }
  for (const select of FILTERS.map(filter).filter(Boolean)) {
    if (!offers(currentView(), select.name, select.value)) select.value = "";
  }
}

function clearFilters() {
  for (const select of FILTERS.map(filter).filter(Boolean)) select.value = "";
}

function remember() {
  history.replaceState(null, "", `#${new URLSearchParams(chosen(filters))}`);
}

function restore() {
  const kept = new URLSearchParams(location.hash.slice(1));
  for (const select of filters.querySelectorAll("select")) {
    const value = kept.get(select.name) ?? "";
    if ([...select.options].some((option) => option.value === value)) select.value = value;
  }
  reconcile();
}

/** Show the chosen view, and have each part of it say which filters it does not follow. */
function showView() {
  const shown = currentView();
  for (const view of views) view.hidden = view !== shown;
  for (const part of shown.querySelectorAll("[data-follows]")) {
    const ignored = filtersOf(part, false).map(([name]) => name);
    const remark = part.querySelector(".unfiltered");
    remark.hidden = !ignored.length;
    remark.textContent = `The filter on ${ignored.join(" and that on ")} does not apply here.`;
  }
  const isFiltered = FILTERS.some((name) => filter(name)?.value);
  filters.querySelector("button").disabled = !isFiltered;
  for (const button of shown.querySelectorAll("[data-action=latex]")) {
    button.textContent = isFiltered ? "Save as LaTeX, unfiltered" : "Save as LaTeX";
  }
}

/** Download text, in a file named after its view, its part and the choices that it follows. */
function download(part, choices, extension, text) {
  const types = { csv: "text/csv", svg: "image/svg+xml", tex: "application/x-tex" };
  const words = [part.closest("[data-name]")?.dataset.name, part.dataset.part, ...choices];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: types[extension] }));
  link.download = `${words.filter(Boolean).join("-").replace(/[^\w.-]+/g, "_")}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
