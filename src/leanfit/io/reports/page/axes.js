// Numbers as text, ranges, and uPlot's options for an axis.

const MARGIN = 24; // pixels to the right of a plot, for half its last label
const FONT = "12px system-ui, sans-serif";
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
const widest = (labels) =>
  Math.max(0, ...labels.map((text) => ruler.measureText(text ?? "").width));
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Return a number with no digit that is finer than `error`. */
function spell(value, error = 0) {
  if (Math.abs(value) <= error) return "0";
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.ceil(Math.log10(2 * error)) + 1;
  const tidy = Number(value.toPrecision(Math.min(Math.max(digits, 1), 15)));
  const [plain, scientific] = [String(tidy), tidy.toExponential()];
  const extreme = Math.abs(tidy) < 1e-4 || Math.abs(tidy) >= 1e10;
  return extreme && scientific.length < plain.length ? scientific : plain;
}

/** Return a value on a scale as a category, a date or a number. */
function spellOn(scale, value, error = 0) {
  if (scale.categories?.length) return scale.categories[Math.round(value)];
  if (!scale.dates) return spell(value, error);
  const step = error > 15 ? 60000 : error > 0.005 ? 1000 : error > 0.0005 ? 10 : 1;
  const text = new Date(Math.round((1000 * value) / step) * step).toISOString();
  return text.replace(/(T00:00:00)?\.000Z|Z/, "").replace("T", " ");
}

/** Return the maps to a scale's straight coordinate and back. */
const straightened = (scale) => (scale.log ? [Math.log, Math.exp] : [Number, Number]);

function extent(values) {
  return values.reduce(([a, b], at) => [Math.min(a, at), Math.max(b, at)], [Infinity, -Infinity]);
}

function padded(scale, range, share) {
  if (scale.categories?.length) return [-0.5, scale.categories.length - 0.5];
  const [there, back] = straightened(scale);
  const [low, high] = range[0] <= range[1] ? range.map(there) : [0, 1];
  const margin = share * (high - low || Math.abs(high)) + 1e-14 * Math.abs(high) || 1;
  return [back(low - margin), back(high + margin)];
}

// uPlot's own steps end at 1e-32 and 1e32, and it gives up on a small range with a large offset.
function evenTicks(low, high, count, least = 0) {
  const rough = Math.max((high - low) / count, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.999 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks(low, high, count) {
  const [from, to] = [low, high].map(Math.log10);
  if (to - from < 1) return evenTicks(low, high, count / 2);
  if (3 * (to - from) > count) return evenTicks(from, to, count, 1).map((power) => 10 ** power);
  return evenTicks(Math.floor(from), to, Infinity, 1)
    .flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power))
    .filter((at) => low <= at && at <= high);
}

function tickLabels(scale, ticks) {
  const shorten = (name) => (name.length > 18 ? `${name.slice(0, 17)}…` : name);
  if (scale.categories?.length) return ticks.map((at) => shorten(spellOn(scale, at) ?? ""));
  return ticks.map((at) => spell(at, scale.log ? 0 : 1e-3 * (ticks[1] - ticks[0] || 0)));
}

// By the least step in seconds: a tick's text, and its text at a new year, month and day.
const DATE_TICKS = [
  [31536000, "{YYYY}"],
  [2419200, "{MMM}", "\n{YYYY}"],
  [86400, "{D} {MMM}", "\n{YYYY}"],
  [60, "{HH}:{mm}", "\n{YYYY}-{MM}-{DD}", null, "\n{MM}-{DD}"],
  [1, "{HH}:{mm}:{ss}", "\n{YYYY}-{MM}-{DD}", null, "\n{MM}-{DD}"],
  [0.001, "{mm}:{ss}.{fff}", "\n{YYYY}-{MM}-{DD} {HH}h"],
].map((row) => Object.assign(Array(9).fill(null), row, { 8: 1 }));

/** Return the extra height for the names of categories, if they must stand upright to fit. */
function roomForNames(scale, width) {
  const names = tickLabels(scale, [...(scale.categories ?? []).keys()]);
  return names.length * (widest(names) + 8) > width ? widest(names) : 0;
}

function axisOptions(scale, across, width) {
  const rule = { stroke: colour("rule"), width: 1 };
  const common = { font: FONT, stroke: colour("quiet"), grid: rule, ticks: { ...rule, size: 4 } };
  if (scale.dates) return { ...common, gap: 3, space: 75, size: 40, values: DATE_TICKS };
  const named = scale.categories?.length;
  const length = (u) => u.bbox[across ? "width" : "height"] / uPlot.pxRatio;
  const upright = across && roomForNames(scale, width);

  function splits(u, _, low, high) {
    const least = named || scale.whole ? 1 : 0;
    const ticks = (space) =>
      (scale.log ? logTicks : evenTicks)(low, high, length(u) / space, least);
    if (named || !across) return ticks(named ? 16 : 28);
    const width = widest(tickLabels(scale, ticks(50)));
    const [there] = straightened(scale);
    const left = (at) => (length(u) * (there(high) - there(at))) / (there(high) - there(low));
    return ticks(Math.max(50, width + 20)).filter((at) => left(at) + MARGIN >= width / 2);
  }

  return {
    ...common,
    gap: 3,
    splits,
    incrs: (u, _, low, high) => [Math.max(Math.abs(low), Math.abs(high), high - low, 1) * 1e3],
    filter: (u, ticks) => ticks,
    values: (u, ticks) => tickLabels(scale, ticks),
    rotate: upright ? 90 : 0,
    size: (u, labels) => (across ? 22 + upright : widest(labels ?? []) + 12),
  };
}
