// The page: the front, the picked size's panels and tables, and its downloads.

const fit = JSON.parse(records.pop());
const views = new Map(records.map((line) => JSON.parse(line)).map((v) => [String(v.size), v]));
const sizes = [...fit.sizes, "average"].map(String).filter((size) => views.has(size));
const [picked, compared] = [byId("picked"), byId("compared")];
const zooms = new Map();
let [panels, front] = [[], null];

const nameOf = (size) => (size === "average" ? "the average" : `size ${size}`);
const keyOf = ({ title, plots: [{ x, y }] }) => JSON.stringify([title, x.label, y.label]);

/** Return a plot's spec, with what differs in the same plot of the compared size drawn beside. */
function specOf(plot, other, isResidual) {
  const open = (series, more) => ({ ...series, x: unpack(series.x), y: unpack(series.y), ...more });
  let curves = 0;
  const tintOf = ({ role }) =>
    ({ rows: "data", marked: "accent", low: "curve0", high: "curve0" })[role] ??
    `curve${curves++ % 5}`;
  const own = plot.series.map((series) => open(series, { tint: tintOf(series) }));
  const differs = ({ role, x }) =>
    role === "rows"
      ? isResidual || x.start !== plot.series[0].x.start
      : role === "curve" || role === "dots";
  const theirs = (other?.series ?? []).filter(differs).map((series) => {
    const label = `${isResidual ? plot.y.label : series.label} of ${nameOf(compared.value)}`;
    return open(series, { tint: "other", dashed: true, label });
  });
  return { ...plot, series: [...own.slice(0, 1), ...theirs, ...own.slice(1)] };
}

function drawPanels(view) {
  const parent = byId("panels");
  const focused = panels.findIndex(({ frame }) => frame === document.activeElement);
  const others = views.get(compared.value)?.panels ?? [];
  const many = view.panels.length > 3;
  const main = many ? 200 : Math.min(view.panels.length > 1 ? 260 : 380, 0.7 * parent.clientWidth);
  for (const panel of panels) panel.destroy();
  parent.replaceChildren();
  parent.classList.toggle("many", many);
  panels = view.panels.map((panel) => {
    const key = keyOf(panel);
    const other = others.find((each) => keyOf(each) === key);
    if (!zooms.has(key)) zooms.set(key, {});
    return new Panel(parent, {
      title: panel.title,
      specs: panel.plots.map((plot, k) => specOf(plot, other?.plots[k], k > 0)),
      heights: [main, Math.max(main / 2, 140)],
      zoom: zooms.get(key),
    });
  });
  for (const panel of panels) panel.draw();
  panels[focused]?.frame.focus();
}

function drawFront() {
  const errors = fit.errors.map((error) => error ?? NaN);
  const [least, most] = extent(errors.filter(Number.isFinite));
  const dots = (kept, tint, size) => {
    const y = errors.map((error, i) => (kept.includes(String(fit.sizes[i])) ? error : NaN));
    return { role: "dots", x: fit.sizes, y, tint, size };
  };
  const offered = dots(sizes, "curve0", sizes.length > 40 ? 4 : 7);
  const spec = {
    x: { whole: true },
    y: { log: least > 0 && most > 10 * least },
    marks: [],
    levels: fit.tolerance === null ? [] : [{ label: "tolerance", at: [fit.tolerance] }],
    series: [
      { role: "curve", x: fit.sizes, y: errors, tint: "curve0" },
      offered,
      dots([compared.value], "other", 12),
      dots([picked.value], "accent", 12),
    ],
  };
  const x = padded(spec.x, extent(fit.sizes), 0.04);
  const parent = byId("front");
  front?.destroy();
  parent.replaceChildren();
  const tolerance = spec.levels.length ? ", with the tolerance dashed" : "";
  add(parent, "div", { className: "label", textContent: fit.errorLabel + tolerance });
  const frame = add(parent, "div", { className: "plot" });
  front = drawPlot(frame, spec, { height: 210, ranges: { x, y: rangeOfY(spec, x) } });
  const textContent = fit.unit ? `size, in ${fit.unit}` : "size";
  add(parent, "div", { className: "label across", textContent });
  front.over.onclick = ({ clientX, clientY }) => {
    const { left, top } = front.over.getBoundingClientRect();
    pick(nearest(front, [offered], [clientX - left, clientY - top])?.x);
  };
}

function fillTable(table, [headings, ...rows]) {
  const addRow = (tag) => (cells) => {
    const row = add(table, "tr");
    for (const textContent of cells) add(row, tag, { textContent });
    return row;
  };
  addRow("th")(headings);
  return rows.map(addRow("td"));
}

function fillListings({ listings }) {
  const parent = byId("listings");
  parent.replaceChildren();
  for (const { title, note, cells, bars } of listings) {
    add(parent, "h2", { textContent: title });
    add(parent, "p", { textContent: note });
    const frame = add(parent, "div", { className: "scroll", tabIndex: 0 });
    const rows = fillTable(add(frame, "table", { className: bars ? "bars" : "" }), cells);
    for (const { lastChild: cell } of bars ? rows : []) {
      const value = Number(cell.textContent);
      cell.textContent = `${(100 * value).toFixed(1)}%`;
      add(cell, "progress", { value });
    }
  }
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function offerFiles({ size, files }) {
  const stem = `${document.title.replace(/\.\w+$/, "").replace(/[^\p{L}\p{N}]+/gu, "_")}-${size}`;
  byId("take").textContent = `Download ${nameOf(size)}, at full precision`;
  byId("files").replaceChildren();
  for (const { label, suffix, text } of files) {
    const onclick = () => download(`${stem}.${suffix}`, text);
    add(byId("files"), "button", { textContent: label, onclick });
  }
  const again = byId("again");
  again.replaceChildren();
  if (size === "average") return;
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  const instead = fit.tolerance === null ? "" : " in place of the tolerance";
  again.append("To choose it, give the command ", code(`--size ${size}`), `${instead}, or call `);
  again.append(code(`fit.select(size=${size})`), ".");
}

function markRow(size) {
  const row = sizeRows[sizes.indexOf(size)];
  const list = byId("sizes").parentElement;
  const hadFocus = list.contains(document.activeElement);
  for (const each of sizeRows) {
    Object.assign(each, { ariaCurrent: each === row, tabIndex: each === row ? 0 : -1 });
  }
  if (hadFocus) row.focus({ preventScroll: true });
  const below = row.offsetTop - list.scrollTop;
  if (below < 2 * row.offsetHeight || below > list.clientHeight - row.offsetHeight) {
    list.scrollTop = row.offsetTop - list.clientHeight / 2;
  }
}

function pick(size) {
  const view = views.get(String(size));
  if (!view) return;
  picked.value = size;
  byId("smaller").disabled = picked.value === sizes[0];
  byId("larger").disabled = picked.value === sizes.at(-1);
  const scrolled = scrollY;
  drawPanels(view);
  drawFront();
  markRow(picked.value);
  fillListings(view);
  offerFiles(view);
  scrollTo(scrollX, scrolled);
}

const move = (step) => pick(sizes[sizes.indexOf(picked.value) + step]);
const redraw = () => pick(picked.value);

function sizeCells(size) {
  const cells = fit.table[fit.sizes.indexOf(Number(size))] ?? fit.headings.map(() => "");
  return [size, ...Object.values(views.get(size).figures), ...cells.slice(1)];
}

const further = Object.keys(views.get(sizes[0]).figures);
const headings = [fit.headings[0], ...further, ...fit.headings.slice(1)];
const sizeRows = fillTable(byId("sizes"), [headings, ...sizes.map(sizeCells)]);
sizes.forEach((size, place) => {
  const chosen = size === String(fit.chosen);
  const name = size === "average" ? "Average" : `Size ${size}`;
  add(picked, "option", { value: size, textContent: name + (chosen ? " (chosen)" : "") });
  add(compared, "option", { value: size, textContent: name.toLowerCase() });
  Object.assign(sizeRows[place], { className: chosen ? "chosen" : "", onclick: () => pick(size) });
  sizeRows[place].dataset.size = size;
});
for (const [name, text] of fit.facts) {
  add(byId("facts"), "dt", { textContent: name });
  add(byId("facts"), "dd", { textContent: text });
}
const leftOut = fit.sizes.filter((size) => !views.has(String(size))).length;
const gaps = fit.sizes.at(-1) - fit.sizes[0] >= fit.sizes.length;
byId("left-out").textContent =
  (leftOut ? `To stay light, this page leaves out ${leftOut} of ${fit.sizes.length} sizes. ` : "") +
  (gaps ? "A size is not on the front if a smaller model fits as well." : "");

picked.onchange = compared.onchange = redraw;
byId("smaller").onclick = () => move(-1);
byId("larger").onclick = () => move(1);
document.onkeydown = (event) => {
  const inTable = event.target.closest("#sizes") && { ArrowUp: -1, ArrowDown: 1 };
  const step = { ArrowLeft: -1, ArrowRight: 1, ...inTable }[event.key];
  if (!step || event.altKey || event.metaKey || event.target.closest("select, #listings")) return;
  event.preventDefault();
  move(step);
};
matchMedia("screen and (prefers-color-scheme: dark)").onchange = redraw;

pick(fit.first);
let width = byId("panels").clientWidth;
new ResizeObserver(() => {
  if (width === byId("panels").clientWidth) return;
  width = byId("panels").clientWidth;
  requestAnimationFrame(redraw);
}).observe(byId("panels"));
document.querySelector("main").ariaBusy = false;
