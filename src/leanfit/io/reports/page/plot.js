// One uPlot. A spec has the scales x and y, marks, levels, and series of {role, label, x, y, tint}.

const isScatter = ({ role }) => role === "rows" || role === "marked";
const isDotted = (series) => isScatter(series) || series.role === "dots";
const isBand = ({ role }) => role === "low" || role === "high";
const placesOf = ({ x, y }) => [...x.keys()].filter((i) => Number.isFinite(x[i] + y[i]));

/** Return uPlot's table: one ascending x, ties and all, and a column with gaps for each series. */
function aligned(series) {
  const entries = series.flatMap((each, k) => placesOf(each).map((i) => [each.x[i], k, each.y[i]]));
  entries.sort((a, b) => a[0] - b[0]);
  const column = (_, k) => entries.map(([, owner, y]) => (owner === k ? y : null));
  return [entries.map(([x]) => x), ...series.map(column)];
}

function seriesOptions({ x: { categories } }, series) {
  const stroke = colour(series.tint);
  if (categories?.length && isBand(series)) return { points: { show: false }, paths: () => null };
  if (isDotted(series)) {
    const size = { rows: series.x.length > 500 ? 3 : 5, marked: 7, dots: 8 }[series.role];
    const points = { show: true, size: series.size ?? size, width: 0, fill: stroke };
    return { stroke, points, paths: () => null };
  }
  const width = series.role === "curve" ? 2 : 0.5;
  const dash = series.dashed ? [6 * uPlot.pxRatio, 4 * uPlot.pxRatio] : [];
  return { stroke, width, dash, spanGaps: true, pxAlign: 0, points: { show: false } };
}

/** Return a series' y between two places along x, with the ends of a line that crosses them. */
function visible(series, [from, to]) {
  const { x, y } = series;
  const places = placesOf(series);
  const inside = (i) => from <= x[i] && x[i] <= to;
  const spans = (k) => x[places[k - 1]] < to && x[places[k + 1]] > from;
  return places.filter((i, k) => inside(i) || (!isDotted(series) && spans(k))).map((i) => y[i]);
}

/** Return the range of y over a stretch of x. Unless `whole`, it leaves out wild rows. */
function rangeOfY(spec, stretch, whole) {
  const [there] = straightened(spec.y);
  const values = (keep) => spec.series.filter(keep).flatMap((each) => visible(each, stretch));
  const rows = values(isScatter).sort((a, b) => a - b);
  const lines = [...values((each) => !isScatter(each)), ...spec.levels.flatMap(({ at }) => at)];
  // A wild row is farther from the curves, and the central 98% of rows, than thrice their span.
  const tail = Math.ceil(rows.length / 100);
  const bulk = rows.length > 10 && !whole ? rows.slice(tail, -tail) : rows;
  const [low, high] = extent([...bulk, ...lines]).map(there);
  const reach = 3 * (high - low) || Infinity;
  const tame = rows.filter((y) => low - reach <= there(y) && there(y) <= high + reach);
  return padded(spec.y, extent([...tame, ...lines]), 0.06);
}

function drawRules(u, { marks, levels }) {
  const { ctx, bbox } = u;
  const ratio = uPlot.pxRatio;
  const within = (key) => (at) => u.scales[key].min <= at && at <= u.scales[key].max;
  ctx.save();
  for (const [key, rules] of Object.entries({ x: marks, y: levels })) {
    for (const { label, at } of rules) {
      Object.assign(ctx, { strokeStyle: colour(label ? "accent" : "curve0"), lineWidth: ratio });
      ctx.setLineDash(label ? [3 * ratio, 4 * ratio] : []);
      const shown = at.filter(within(key)).map((value) => u.valToPos(value, key, true));
      // Many upright lines would hide the rows, so they shrink to a rug.
      const rise = shown.length > bbox.width / ratio / 25 ? 10 * ratio : bbox.height;
      const bottom = bbox.top + bbox.height;
      ctx.beginPath();
      for (const place of shown) {
        ctx.moveTo(...(key === "x" ? [place, bottom] : [bbox.left, place]));
        ctx.lineTo(...(key === "x" ? [place, bottom - rise] : [bbox.left + bbox.width, place]));
      }
      ctx.stroke();
    }
  }
  ctx.restore();
}

/** Draw a band over categories as a bar for each, since nothing lies between them. */
function drawBars(u, { x, series }) {
  const [low, high] = series.filter(isBand);
  if (!low || !x.categories.length) return;
  const { ctx, bbox } = u;
  const width = Math.min(24 * uPlot.pxRatio, (0.6 * bbox.width) / x.categories.length);
  ctx.save();
  ctx.clip(new Path2D(`M${bbox.left} ${bbox.top}h${bbox.width}v${bbox.height}H${bbox.left}z`));
  ctx.fillStyle = `${colour(low.tint)}60`;
  for (const i of placesOf(low)) {
    const [top, bottom] = [high, low].map(({ y }) => u.valToPos(y[i], "y", true));
    ctx.fillRect(u.valToPos(low.x[i], "x", true) - width / 2, top, width, bottom - top);
  }
  ctx.restore();
}

/** Return the rows in view along x that lie above or below the plot, as [x, y]. */
function offScale(spec, { x: [from, to], y: [low, high] }) {
  return spec.series
    .filter(isScatter)
    .flatMap((each) => placesOf(each).map((i) => [each.x[i], each.y[i]]))
    .filter(([x, y]) => from <= x && x <= to && (y < low || y > high));
}

function drawOffScale(u, spec, ranges) {
  const { ctx, bbox } = u;
  const side = 5 * uPlot.pxRatio;
  ctx.save();
  ctx.fillStyle = colour("accent");
  for (const [x, y] of offScale(spec, ranges)) {
    const [tip, rise] = y > u.scales.y.max ? [bbox.top, 2] : [bbox.top + bbox.height, -2];
    const across = u.valToPos(x, "x", true);
    ctx.fill(new Path2D(`M${across} ${tip}l${side} ${rise * side}h${-2 * side}z`));
  }
  ctx.restore();
}

/** Draw a spec in `parent`. `gutter` gives the width of the y axis, from the least that it needs. */
function drawPlot(parent, spec, { height, ranges, gutter = Number, ticksAcross = true }) {
  const scale = ({ log, dates }, [min, max]) => ({
    time: Boolean(dates),
    distr: log ? 3 : 1,
    auto: false,
    range: () => [min, max],
  });
  const room = 0.75 * parent.clientWidth; // about what the axes leave
  const [across, up] = [axisOptions(spec.x, true, room), axisOptions(spec.y, false)];
  const bands = spec.series.flatMap(({ role, tint }, k) =>
    role === "low" && !spec.x.categories.length
      ? [{ series: [k + 2, k + 1], fill: `${colour(tint)}40` }]
      : [],
  );
  const options = {
    width: parent.clientWidth,
    height: height + (ticksAcross ? roomForNames(spec.x, room) : 0),
    padding: [8, MARGIN, ticksAcross ? 0 : 8, 0],
    tzDate: (seconds) => uPlot.tzDate(new Date(1000 * seconds), "Etc/UTC"),
    scales: { x: scale(spec.x, ranges.x), y: scale(spec.y, ranges.y) },
    axes: [
      ticksAcross ? across : { ...across, size: 0, values: () => [], ticks: { show: false } },
      { ...up, size: (...given) => gutter(up.size(...given)) },
    ],
    series: [{}, ...spec.series.map((each) => seriesOptions(spec, each))],
    bands,
    legend: { show: false },
    cursor: { show: false },
    hooks: {
      drawAxes: [(u) => drawRules(u, spec), (u) => drawBars(u, spec)],
      draw: [(u) => drawOffScale(u, spec, ranges)],
    },
  };
  return new uPlot(options, aligned(spec.series), parent);
}
