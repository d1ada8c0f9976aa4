// A panel: plots that share their x, with a legend, zooming and a read-out.

const DRAG = 12; // pixels, below which a press is a tap

class Panel {
  /** `specs` are the main plot's and any residuals'. `zoom` outlives the panel, and is kept up. */
  constructor(parent, { title, specs, heights, zoom }) {
    Object.assign(this, { specs, heights, zoom, plots: [], reading: null });
    const figure = add(parent, "figure");
    if (title) add(figure, "figcaption", { textContent: title });
    this.addTools(add(figure, "div", { className: "tools" }));
    this.frame = add(figure, "div", { className: "plot", tabIndex: 0, role: "group" });
    this.frame.ariaLabel = `${specs[0].y.label} against ${specs[0].x.label}`;
    this.frame.onkeydown = (event) => this.press(event);
    const { label, dates } = specs[0].x;
    const textContent = label + (dates ? " (UTC)" : "");
    add(figure, "div", { className: "label across", textContent });
    this.output = add(figure, "output");
    const places = specs[0].series.flatMap(({ x }) => x.filter(Number.isFinite));
    this.everything = padded(specs[0].x, extent(places), 0.02);
  }

  addTools(tools) {
    const legend = add(tools, "div", { className: "legend" });
    const entry = (label, className, tint) => {
      const item = add(legend, "span");
      add(item, "i", { className }).style.color = `var(--${tint})`;
      item.append(label);
    };
    const { series, marks, levels } = this.specs[0];
    for (const each of series.filter(({ role }) => role !== "high")) {
      const line = each.role === "low" ? "area" : each.dashed ? "dashed" : "line";
      entry(each.label, isDotted(each) ? "dot" : line, each.tint);
    }
    for (const { label } of [...marks, ...levels]) if (label) entry(label, "dashed", "accent");
    const buttons = add(tools, "div", { className: "buttons" });
    const button = (textContent, title, onclick) =>
      add(buttons, "button", { textContent, title, ariaLabel: title, onclick });
    this.wild = button("", "Show every row", () => this.view({ x: this.zoom.x, whole: true }));
    button("←", "Move left", () => this.magnify(1, -0.4));
    button("→", "Move right", () => this.magnify(1, 0.4));
    button("+", "Zoom in", () => this.magnify(2));
    button("−", "Zoom out", () => this.magnify(0.5));
    this.reset = button("Reset", "Reset the zoom", () => this.view({}));
  }

  get stretch() {
    return this.zoom.x ?? this.everything;
  }

  draw() {
    const ranges = this.specs.map((spec, k) => ({
      x: this.stretch,
      y: this.zoom.y?.[k] ?? rangeOfY(spec, this.stretch, this.zoom.whole),
    }));
    const labels = this.specs.flatMap(({ y }, k) =>
      tickLabels(y, (y.log ? logTicks : evenTicks)(...ranges[k].y, this.heights[k] / 28)),
    );
    this.destroy();
    this.plots = this.specs.map((spec, k) => {
      add(this.frame, "div", { className: "label", textContent: spec.y.label });
      const u = drawPlot(this.frame, spec, {
        height: this.heights[k],
        ranges: ranges[k],
        gutter: (needed) => Math.max(needed, widest(labels) + 20),
        ticksAcross: k === this.specs.length - 1,
      });
      this.listen(u, k);
      return u;
    });
    const wild = Math.max(...this.specs.map((spec, k) => offScale(spec, ranges[k]).length));
    Object.assign(this.wild, { hidden: !wild, textContent: `Show ${wild} off the scale` });
    this.reset.disabled = !Object.values(this.zoom).some(Boolean);
  }

  destroy() {
    for (const u of this.plots) u.destroy();
    this.frame.replaceChildren();
  }

  view({ x, y, whole }) {
    const distinct = ([low, high]) => high - low > 1e-13 * Math.max(-low, high);
    if (![x, ...(y ?? [])].filter(Boolean).every(distinct)) return;
    Object.assign(this.zoom, { x, y, whole });
    this.draw();
  }

  /** Zoom around the point last read, if it is in view, and move by a share of the view. */
  magnify(factor, shift = 0) {
    const [there, back] = straightened(this.specs[0].x);
    const [low, high] = this.stretch.map(there);
    const [least, most] = this.everything.map(there);
    const read = there(this.reading?.x ?? NaN);
    const middle = !shift && low <= read && read <= high ? read : (low + high) / 2;
    const width = (high - low) / factor;
    const start = Math.min(Math.max(middle + (shift - 0.5) * width, least), most - width);
    const x = width < 0.999 * (most - least) ? [start, start + width].map(back) : undefined;
    this.view({ x, whole: this.zoom.whole });
  }

  // uPlot's own cursor knows only the mouse, where pointer events serve fingers and pens too.
  listen(u, k) {
    const place = ({ clientX, clientY }) => {
      const { left, top, width, height } = u.over.getBoundingClientRect();
      const clamp = (value, most) => Math.min(Math.max(value, 0), most);
      return [clamp(clientX - left, width), clamp(clientY - top, height)];
    };
    let start = null;
    const box = (event) => {
      const [xs, ys] = place(event).map((end, i) => extent([start[i], end]));
      const tall = event.pointerType !== "touch" && ys[1] - ys[0] > 2 * DRAG;
      return [xs[1] - xs[0] > DRAG ? xs : null, tall ? ys : null];
    };
    u.over.onpointerdown = (event) => {
      start = event.button ? null : place(event);
      u.over.setPointerCapture(event.pointerId);
      this.read(k, nearest(u, this.specs[k].series, place(event)));
    };
    u.over.onpointermove = (event) => {
      if (!start) return this.read(k, nearest(u, this.specs[k].series, place(event)));
      const [xs, ys] = box(event);
      const [left, right] = xs ?? [0, ys ? u.over.clientWidth : 0];
      const [top, bottom] = ys ?? [0, u.over.clientHeight];
      u.setSelect({ left, top, width: right - left, height: bottom - top });
    };
    u.over.onpointerup = (event) => {
      const [xs, ys] = start ? box(event) : [];
      u.over.onpointercancel();
      if (!xs && !ys) return;
      const heights = ys?.map((at) => u.posToVal(at, "y")).reverse();
      const y = this.specs.map((_, each) => (each === k ? heights : undefined));
      this.view({ x: xs?.map((at) => u.posToVal(at, "x")) ?? this.zoom.x, y: ys && y });
    };
    u.over.onpointercancel = () => {
      start = null;
      u.setSelect({ width: 0, height: 0 });
    };
    u.over.ondblclick = () => this.view({});
  }

  press(event) {
    const action = {
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      "+": () => this.magnify(2),
      "=": () => this.magnify(2),
      "-": () => this.magnify(0.5),
      0: () => this.view({}),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  /** Read the next point in view of the first series, going round at the ends. */
  step(direction) {
    const [series] = this.specs[0].series;
    const [from, to] = this.stretch;
    const places = placesOf(series).filter((i) => from <= series.x[i] && series.x[i] <= to);
    places.sort((a, b) => series.x[a] - series.x[b]);
    const at = this.reading?.series === series ? places.indexOf(this.reading.i) : -1;
    const i = places.at(at < 0 ? Math.min(direction, 0) : (at + direction) % places.length);
    this.read(0, i === undefined ? null : { series, i, x: series.x[i] });
  }

  /** Ring a point of plot `k`, and spell out every value that belongs with it. */
  read(k, point) {
    if (!point) return;
    const { series, i, x } = (this.reading = point);
    const parts = [`${this.specs[0].x.label} = ${spellOn(this.specs[0].x, x, series.x.error(x))}`];
    // A row is read in every plot, and a line with the others of its plot that have a point there.
    const belongs = (other, j) =>
      other.x[i] === x &&
      (isScatter(series) ? other.label === series.label : j === k && !isScatter(other));
    for (const ring of this.frame.querySelectorAll(".ring")) ring.remove();
    this.specs.forEach((spec, j) => {
      for (const other of spec.series.filter((each) => belongs(each, j))) {
        const [u, y] = [this.plots[j], other.y[i]];
        if (Number.isNaN(y)) continue;
        const end = { low: "interval from", high: "interval to" }[other.role];
        const name = isScatter(other) && !other.dashed ? spec.y.label : (end ?? other.label);
        parts.push(`${name} = ${spellOn(spec.y, y, other.y.error(y))}`);
        const { style } = add(u.over, "div", { className: "ring" });
        Object.assign(style, { left: `${u.valToPos(x, "x")}px`, top: `${topOf(u, y)}px` });
      }
    });
    this.output.textContent =
      parts.join(", ") + (series.role === "marked" ? ` (${series.label})` : "");
  }
}

/** Return where a value is drawn, in pixels from the top: at the edge, if it is off the scale. */
const topOf = (u, y) => Math.min(Math.max(u.valToPos(y, "y"), 0), u.bbox.height / uPlot.pxRatio);

/** Return the point in view that is nearest a place in pixels. Rows win near ties with lines. */
function nearest(u, every, [left, top]) {
  let [best, least] = [null, Infinity];
  for (const series of every) {
    for (const i of placesOf(series)) {
      const x = series.x[i];
      if (x < u.scales.x.min || x > u.scales.x.max) continue;
      const apart = Math.hypot(u.valToPos(x, "x") - left, topOf(u, series.y[i]) - top);
      const distance = apart + (isScatter(series) ? 0 : 4);
      if (distance < least) [best, least] = [{ series, i, x }, distance];
    }
  }
  return best;
}
