"use strict";
// Text from the data reaches the page only through textContent.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MARGIN = { left: 72, right: 20, top: 8, bottom: 42 };

function unpack([low, high, encoded]) {
  const bytes = atob(encoded);
  const level = (i) => bytes.charCodeAt(2 * i) + 256 * bytes.charCodeAt(2 * i + 1);
  return Array.from(
    { length: bytes.length / 2 },
    (_, i) => low + ((high - low) * level(i)) / 65535,
  );
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const margin = 0.04 * (high - low || Math.abs(high)) + 1e-12 * Math.abs(high) || 1;
  return [low - margin, high + margin];
}

// A tick maker takes a range and about how many ticks to give, and returns [value, label] pairs.

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= 0.8 * rough);
}

function spell(value) {
  const tidy = Number(value.toPrecision(14));
  const extreme = tidy !== 0 && (Math.abs(tidy) < 1e-4 || Math.abs(tidy) >= 1e7);
  return extreme ? tidy.toExponential() : String(tidy);
}

function numberTicks(low, high, count) {
  return multiples(low, high, roundStep((high - low) / count)).map((at) => [at, spell(at)]);
}

function logTicks(low, high, count) {
  const powers = multiples(low, high, Math.ceil((high - low) / count));
  return powers.map((power) => [power, spell(10 ** power)]);
}

function dateTicks(low, high, count) {
  const DAY = 86400,
    days = (n) => n * DAY,
    MONTH = 30.44 * DAY,
    rough = (high - low) / count;
  const labelled = (from, to) => (at) => [
    at,
    new Date(1000 * at).toISOString().replace("T", " ").slice(from, to),
  ];
  if (rough > 14 * DAY) {
    const months =
      [1, 2, 3, 6].find((n) => n * MONTH >= rough) ?? 12 * Math.ceil(roundStep(rough / MONTH / 12));
    return multiples(low / MONTH - 12, high / MONTH + 12, months)
      .map((month) => Date.UTC(1970, month) / 1000)
      .filter((at) => low <= at && at <= high)
      .map(labelled(0, months < 12 ? 7 : 4));
  }
  const steps = [1, 5, 15, 60, 300, 900, 3600, ...[1 / 8, 1 / 4, 1 / 2, 1, 2, 7, 14].map(days)];
  const step = rough < 0.5 ? roundStep(rough) : steps.find((seconds) => seconds >= rough);
  const label =
    step >= DAY ? labelled(0, 10) : step >= 60 ? labelled(5, 16) : labelled(11, step < 1 ? 23 : 19);
  return multiples(low, high, step).map(label);
}

/** Clear an SVG, draw its axes, and return functions that draw in the data's units. */
function chart(id, x, y) {
  const svg = byId(id),
    { width, height } = svg.viewBox.baseVal;
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const scale =
    ([low, high], from, to) =>
    (at) =>
      (from + ((to - from) * (at - low)) / (high - low)).toFixed(1);
  const across = scale(x.range, left, right),
    up = scale(y.range, bottom, top);
  const path = (kind, d, attributes) => add(svg, "path", { class: kind, d, ...attributes });
  const trace = (xs, ys) => xs.map((at, i) => `${across(at)} ${up(ys[i])}`);

  svg.replaceChildren();
  for (const [at, label] of (x.ticks ?? numberTicks)(...x.range, width / 100)) {
    path("grid", `M${across(at)} ${top}V${bottom}`);
    add(svg, "text", { x: across(at), y: bottom + 16, "text-anchor": "middle" }, label);
  }
  for (const [at, label] of (y.ticks ?? numberTicks)(...y.range, height / 36)) {
    path("grid", `M${left} ${up(at)}H${right}`);
    add(svg, "text", { x: left - 6, y: up(at), dy: 4, "text-anchor": "end" }, label);
  }
  add(svg, "text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, x.label);
  const upright = `translate(11 ${(top + bottom) / 2}) rotate(-90)`;
  add(svg, "text", { transform: upright, "text-anchor": "middle" }, y.label);

  return {
    line: (xs, ys) => path("curve", `M${trace(xs, ys).join("L")}`),
    band: (xs, lows, highs) =>
      path("band", `M${[...trace(xs, lows), ...trace(xs, highs).reverse()].join("L")}Z`),
    points: (xs, ys) =>
      path(
        "points",
        trace(xs, ys)
          .map((at) => `M${at}h0`)
          .join(""),
        { "stroke-width": xs.length > 500 ? 2.5 : 4.5 },
      ),
    marks: (xs) => path("marks", xs.map((at) => `M${across(at)} ${top}V${bottom}`).join("")),
    circle: (kind, atX, atY, r) =>
      add(svg, "circle", { class: kind, cx: across(atX), cy: up(atY), r }),
  };
}

function drawFit(view) {
  const y = unpack(data.y),
    residuals = unpack(view.residuals);
  const x = data.x ? unpack(data.x) : y.map((value, i) => value - residuals[i]);
  const diagonal = extent([...x, ...y]);
  const [curveX, curveY] = view.curve ? view.curve.map(unpack) : [diagonal, diagonal];
  const band = view.band?.map(unpack);
  const across = {
    range: extent([...x, ...curveX]),
    label: data.xLabel,
    ticks: data.dates ? dateTicks : null,
  };

  const fit = chart("fit", across, {
    range: extent([...y, ...curveY, ...(band?.slice(1).flat() ?? [])]),
    label: data.yLabel,
  });
  if (band) fit.band(...band);
  if (view.marks)
    fit.marks(unpack(view.marks).filter((at) => at > across.range[0] && at < across.range[1]));
  fit.points(x, y);
  fit.line(curveX, curveY);

  const errors = chart("residuals", across, {
    range: extent([0, ...residuals]),
    label: "residual",
  });
  errors.points(x, residuals);
  errors.line(across.range, [0, 0]);
}

function drawFront(picked) {
  const least = Math.min(...data.rmse),
    logarithmic = least > 0 && Math.max(...data.rmse) > 100 * least;
  const errors = logarithmic ? data.rmse.map(Math.log10) : data.rmse;
  const wholeTicks = (...range) =>
    numberTicks(...range).filter(([at]) => Number.isInteger(at) && at >= 0);
  const front = chart(
    "front",
    { range: extent(data.sizes), label: "size", ticks: wholeTicks },
    { range: extent(errors), label: "RMSE", ticks: logarithmic ? logTicks : null },
  );
  front.line(data.sizes, errors);
  for (const view of data.views.filter(({ size }) => data.sizes.includes(size))) {
    const error = errors[data.sizes.indexOf(view.size)];
    const dot = front.circle("member", view.size, error, data.views.length > 40 ? 2 : 3.5);
    dot.dataset.size = view.size;
    add(dot, "title", {}, `size ${view.size}: RMSE ${view.figures[1]}`);
    if (view === picked) front.circle("ring", view.size, error, 8);
  }
}

function fillTable(id, [headings, ...rows]) {
  const addRow = (tag) => (cells) => {
    const row = add(byId(id), "tr");
    for (const cell of cells) add(row, tag, {}, cell);
    return row;
  };
  byId(id).replaceChildren();
  addRow("th")(headings);
  return rows.map(addRow("td"));
}

const sizeRows = fillTable("sizes", [data.headings, ...data.views.map((view) => view.figures)]);
let current;

function pick(size) {
  current = data.views.findIndex((view) => String(view.size) === String(size));
  const view = data.views[current],
    row = sizeRows[current],
    list = byId("sizes").parentElement;
  byId("heading").textContent =
    view.size === "average"
      ? "Average"
      : `Size ${view.size}${view.size === data.chosen ? " (chosen)" : ""}`;
  if (view.band) add(byId("heading"), "small", {}, " with a 95% band for the curve");
  byId("note").textContent = [
    view.table[0].includes("c0") ? "each piece is c0 + c1 (x − start) + c2 (x − start)² + …" : "",
    view.table[0].includes("c1") && data.dates ? "x − start is in seconds" : "",
    view.moreRows ? `${view.moreRows} more rows are in the CSV export` : "",
  ]
    .filter(Boolean)
    .join("; ");
  for (const other of sizeRows) other.setAttribute("aria-selected", other === row);
  if (
    Math.abs(row.offsetTop - list.scrollTop - list.clientHeight / 2) >
    list.clientHeight / 2 - 25
  ) {
    list.scrollTop = row.offsetTop - list.clientHeight / 2;
  }
  drawFit(view);
  drawFront(view);
  fillTable("model", view.table);
}

data.views.forEach(({ size }, place) => {
  sizeRows[place].dataset.size = size;
  sizeRows[place].classList.toggle("chosen", size === data.chosen);
});
document.addEventListener("click", ({ target }) => {
  const size = target.closest("[data-size]")?.dataset.size;
  if (size !== undefined) pick(size);
});
document.addEventListener("keydown", ({ key }) => {
  const next = data.views[current + { ArrowLeft: -1, ArrowRight: 1 }[key]];
  if (next) pick(next.size);
});

const drawn = unpack(data.y).length;
byId("summary").textContent =
  `${data.rows.toLocaleString("en")} rows` +
  (drawn < data.rows
    ? `, of which ${drawn.toLocaleString("en")} are drawn: a random sample and the farthest from the chosen fit.`
    : ".");
pick(data.first);
