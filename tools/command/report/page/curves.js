// The six metrics as curves.

/**
 * In the order of `Metrics`.
 * @type {{name: string, format: (value: number) => string}[]}
 */
const METRICS = [
  {name: "percent imbalance", format: (value) => `${formatNumber(value)}%`},
  {name: "imbalance percentage", format: (value) => formatPercent(value, 1)},
  {name: "imbalance time", format: (value) => formatSeconds(value)},
  {name: "standard deviation", format: (value) => formatSeconds(value)},
  {name: "skewness", format: (value) => formatNumber(+value.toFixed(6))},
  {name: "kurtosis", format: (value) => formatNumber(+value.toFixed(6))},
];
const METRIC_COLOURS = ["#f0b429", "#9ccbf0", "#b5320a", "#00805c", "#7c4dbe", PALETTE[6]];
const METRIC_WIDTHS = [3, 5, 1.5, 1.5, 2, 1.25];
const SEVERITY = [1, 0, 2, 3];
const SHAPE = [4, 5];

/**
 * One outlier among many has a kurtosis in the hundreds, which would flatten all else.
 * @param {number} low
 * @param {number} high
 */
function shapeScale(low, high) {
  if (high - low <= 12) {
    return {warp: (/** @type {number} */ value) => value, ticks: roundNumbers(low, high, 4)};
  }
  const powers = [-100, -10, -1, 0, 1, 10, 100, 1e3, 1e4, 1e5];
  return {warp: Math.asinh, ticks: powers.filter((tick) => tick >= low && tick <= high)};
}

/**
 * A path on which each height holds for its whole step, and an undefined one leaves a gap.
 * @param {TimeAxis} axis
 * @param {number[]} heights
 */
function stairs(axis, heights) {
  const parts = heights.map((height, at) => {
    const [from, to] = [0, 1].map((side) => axis.xOfStep(axis.first + at + side).toFixed(1));
    const start = Number.isFinite(heights[at - 1]) ? "V" : `M${from} `;
    return Number.isFinite(height) ? `${start}${height.toFixed(1)}H${to}` : "";
  });
  return parts.join("");
}

/**
 * Returns the band that marks a step.
 * @param {string} id
 * @param {TimeAxis} axis
 * @param {Curves} curves
 * @param {number[]} metrics
 */
function drawCurves(id, axis, curves, metrics) {
  const isShape = metrics === SHAPE;
  const top = 8;
  const bottom = isShape ? 92 : 112;
  const {chart} = startChart(id, bottom + (isShape ? 22 : 6));
  const series = metrics.map((metric) => curves.steps.slice(axis.first, axis.end).map((values) => {
    const [value, scale] = [values[metric], curves.scales[metric]];
    return value === null || scale === null ? NaN : value * scale;
  }));
  const defined = series.flat().filter(Number.isFinite);
  const low = defined.reduce((a, b) => Math.min(a, b), isShape ? -1 : 0);
  const high = isShape ? defined.reduce((a, b) => Math.max(a, b), 1) : 1;
  const {warp, ticks} = shapeScale(low, high);
  const y = (/** @type {number} */ value) =>
      bottom - ((warp(value) - warp(low)) / (warp(high) - warp(low))) * (bottom - top);

  let free = Infinity;
  for (const tick of ticks.filter((each) => each === 0 || Math.abs(y(each) - y(0)) >= 11)) {
    addSvg(chart, "line", {
      x1: axis.left,
      x2: axis.right,
      y1: y(tick),
      y2: y(tick),
      class: tick === 0 ? "axis" : "grid",
    });
    if (y(tick) <= free) {
      addLabel(chart, axis.left - 6, y(tick), formatNumber(tick), "end");
      free = y(tick) - 11;
    }
  }
  for (const x of axis.ticks.map((time) => axis.x(time))) {
    addSvg(chart, "line", {x1: x, x2: x, y1: top, y2: bottom, class: "grid"});
  }
  series.forEach((values, i) => {
    const d = stairs(axis, values.map(y));
    const stroke = METRIC_COLOURS[metrics[i]];
    // Curves often coincide, so each is thinner than the one under it.
    addSvg(chart, "path", {d, stroke, "stroke-width": METRIC_WIDTHS[metrics[i]], class: "series"});
  });
  if (defined.length === 0) {
    addLabel(chart, (axis.left + axis.right) / 2, top + 16, "undefined for these loads", "middle");
  }
  if (isShape) {
    axis.draw(chart, bottom);
  }
  drawLegend(
      `${id}-legend`,
      metrics.map((metric) => ({name: METRICS[metric].name, colour: METRIC_COLOURS[metric]})));
  return addSvg(chart, "rect", {y: top, height: bottom - top, class: "cursor"});
}
