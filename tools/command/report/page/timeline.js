// The heat map and the curves together: their controls, the tooltip and zooming.

/** @param {string} id */
function selectById(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

class Timeline {
  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.loads = new Loads(report);
    /** @type {number[] | null} */
    this.zoomedTimes = null;
    /** @type {number[] | null} */
    this.zoomedRows = null;
    /** @type {Cell | null} */
    this.dragStart = null;
    /** @type {Cell | null} */
    this.chosen = null;
    for (const factor of report.factors) {
      const text = formatSeconds(factor * report.step, 6);
      selectById("step").add(new Option(text, String(factor), false, factor === report.factor));
    }
    report.views.forEach((view) => selectById("view").add(new Option(shorten(view.name, 60))));
    selectById("view").disabled = report.views.length === 1;
    this.shown = this.draw();
    this.listen();
  }

  redraw() {
    this.choose(null);
    this.shown = this.draw();
  }

  draw() {
    const {report, loads} = this;
    const view = report.views[selectById("view").selectedIndex];
    const curves = view.curves[selectById("step").selectedIndex];
    loads.factor = Number(selectById("step").value);
    const rows = Array.from({length: view.count}, (_, i) => view.first + i);
    if (selectById("order").value === "load") {
      const of = report.resources;
      rows.sort((a, b) => of[a].kind - of[b].kind || of[b].load - of[a].load);
    }
    const width = Math.max(280, Math.floor(byId("timeline").getBoundingClientRect().width));
    const letters =
        rows.reduce((most, row) => Math.max(most, report.resources[row].name.length), 5);
    const left = Math.min(width / 4, 10 + LETTER_WIDTH * Math.min(letters, LONGEST_ROW_LABEL));
    const axis =
        new TimeAxis(loads, this.zoomedTimes ?? [0, report.seconds], Math.ceil(left), width - 62);
    const heatMap = new HeatMap(axis, this.zoomedRows ?? rows, view.isWeighted);
    const bands = [
      drawCurves("severity", axis, curves, SEVERITY),
      drawCurves("shape", axis, curves, SHAPE),
    ];
    byId("zoom-out").hidden = !this.zoomedTimes;
    byId("shape-note").textContent = view.count === 2 && !view.isWeighted ?
        "it tells nothing about two resources" :
        "skewness over 0: a few are busier than the rest; high kurtosis: outliers";
    byId("timeline-note").textContent = this.notes(view, heatMap).join(" ");
    return {axis, heatMap, curves, bands};
  }

  /**
   * @param {View} view
   * @param {HeatMap} heatMap
   */
  notes(view, heatMap) {
    const {kinds, start, job} = this.report;
    const speeds = kinds.map((kind) => `${kind.name}: ${formatNumber(kind.speed)} (${kind.basis})`);
    return [
      heatMap.sharesPixels && "Cells that share a pixel show their mean.",
      this.zoomedRows && this.zoomedRows.length < view.count && "The curves still cover all rows.",
      view.isWeighted && "Each resource counts, and its row is as tall, as its speed says.",
      view.isWeighted && kinds.length > 1 && `The speeds are ${speeds.join("; ")}.`,
      kinds.length > 1 && kinds.some((kind) => kind.basis === "unknown") &&
          "A view weighted by speed needs --speed KIND=X.",
      job && job.phases.length > 0 && "Marks on top are rank 0's calls of td_advance.",
      start !== 0 && `Time counts from ${start} s in the trace.`,
    ].filter(Boolean);
  }

  /**
   * A row of -1 stands for a step of the curves.
   * @param {Cell | null} cell
   * @param {{clientX: number, clientY: number}} [at]
   */
  choose(cell, at) {
    const {axis, heatMap, curves, bands} = this.shown;
    this.chosen = cell;
    const inMap = cell && cell.row >= 0 ? cell : null;
    heatMap.mark(this.dragStart ?? inMap, inMap);
    const x = cell ? axis.xOfStep(cell.step) : 0;
    const width = cell ? Math.max(1, axis.xOfStep(cell.step + 1) - x) : 0;
    bands.forEach((band) => setAttributes(band, {x, width}));
    if (!cell || !at) {
      hideTip();
      return;
    }
    const times = [0, 1].map((side) => formatSeconds(this.loads.startOf(cell.step + side), 6));
    const rows = curves.steps[cell.step].map(
        (value, i) => [METRICS[i].name, value === null ? "undefined" : METRICS[i].format(value)]);
    if (!inMap) {
      showTip(at, times.join(" to "), rows);
      return;
    }
    const resource = heatMap.rows[cell.row];
    const seconds = formatSeconds(this.loads.seconds(resource, cell.step, cell.step + 1));
    const share = formatPercent(this.loads.fraction(resource, cell.step, cell.step + 1), 1);
    showTip(
        at, this.report.resources[resource].name,
        [["load", `${seconds} (${share})`], ["step", times.join(" to ")], ...rows]);
  }

  /**
   * @param {Element} chart
   * @param {MouseEvent} event
   */
  cellAt(chart, event) {
    const {axis, heatMap} = this.shown;
    const {x, y} = placeIn(chart, event);
    const isInside = x >= axis.left && x <= axis.right &&
        (chart !== heatMap.chart || (y >= HEAT_TOP && y <= heatMap.bottom));
    return isInside || this.dragStart ?
        {step: axis.stepAt(x), row: chart === heatMap.chart ? heatMap.rowAt(y) : -1} :
        null;
  }

  /**
   * @param {Cell} a
   * @param {Cell} b
   */
  zoom(a, b) {
    const {axis, heatMap} = this.shown;
    const across = Math.abs(axis.xOfStep(a.step) - axis.xOfStep(b.step));
    const down = Math.abs(heatMap.edges[a.row] - heatMap.edges[b.row]);
    // A drag along one axis leaves the other as it is, and a click is none.
    const LEAST = 6;
    if (across < LEAST && down < LEAST) {
      return;
    }
    const steps = across < LEAST ? [axis.first, axis.end] :
                                   [Math.min(a.step, b.step), Math.max(a.step, b.step) + 1];
    this.zoomedTimes = steps.map((step) => this.loads.startOf(step));
    if (down >= LEAST) {
      this.zoomedRows = heatMap.rows.slice(Math.min(a.row, b.row), Math.max(a.row, b.row) + 1);
    }
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  moveByKey(event) {
    /** @type {Record<string, number[] | undefined>} */
    const moves = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};
    const move = moves[event.key];
    if (!move) {
      return;
    }
    event.preventDefault();
    const {axis, heatMap} = this.shown;
    const from = this.chosen ?? {step: -1, row: -1};
    const step = Math.min(axis.end - 1, Math.max(axis.first, from.step + move[0]));
    const row = Math.min(heatMap.rows.length - 1, Math.max(0, from.row + move[1]));
    const box = heatMap.chart.getBoundingClientRect();
    this.choose(
        {step, row},
        {clientX: box.left + axis.xOfStep(step + 1), clientY: box.top + heatMap.edges[row + 1]});
  }

  listen() {
    const heatMap = byId("heat-map");
    for (const chart of [heatMap, byId("severity"), byId("shape")]) {
      chart.onpointermove = (event) => this.choose(this.cellAt(chart, event), event);
      chart.onpointerleave = () => this.choose(null);
    }
    heatMap.onpointerdown = (event) => {
      this.dragStart = event.button === 0 ? this.cellAt(heatMap, event) : null;
      heatMap.setPointerCapture(event.pointerId);
    };
    heatMap.onpointerup = (event) => {
      const [a, b] = [this.dragStart, this.cellAt(heatMap, event)];
      this.dragStart = null;
      if (a && b) {
        this.zoom(a, b);
      }
    };
    heatMap.onpointercancel = () => (this.dragStart = null);
    heatMap.onkeydown = (event) => this.moveByKey(event);
    heatMap.onblur = () => this.choose(null);
    byId("step").onchange = () => this.redraw();
    byId("view").onchange = byId("order").onchange = () => {
      this.zoomedRows = null;
      this.redraw();
    };
    byId("zoom-out").onclick = () => {
      this.zoomedTimes = this.zoomedRows = null;
      this.redraw();
    };
  }
}
