// The heat map: a row for each resource, a column for each step.

const HEAT_LEVELS = 64;
const HEAT_TOP = 28;
const LONGEST_ROW_LABEL = 26;

class HeatMap {
  /**
   * @param {TimeAxis} axis
   * @param {number[]} rows resources, from the top
   * @param {boolean} isWeighted
   */
  constructor(axis, rows, isWeighted) {
    this.axis = axis;
    this.rows = rows;
    this.report = axis.loads.report;
    const height = Math.round(Math.min(420, 34 * rows.length, 110 + 11 * rows.length));
    const weights = rows.map((row) => (isWeighted ? this.report.resources[row].speed : 1));
    const total = weights.reduce((sum, weight) => sum + weight);
    let above = 0;
    /** Each row's top, and the last one's bottom. */
    this.edges = [0, ...weights.map((weight) => (above += weight))].map(
        (sum) => HEAT_TOP + (height * sum) / total);
    this.bottom = HEAT_TOP + height;
    this.chart = startChart("heat-map", this.bottom + 22).chart;
    this.sharesPixels = false;
    this.drawCells();
    this.drawRowLabels();
    this.drawTotals();
    this.drawScale();
    this.drawPhases();
    axis.draw(this.chart, this.bottom);
    this.cursor = addSvg(this.chart, "rect", {class: "cell-cursor"});
  }

  /** @param {number} y */
  rowAt(y) {
    const below = this.edges.findIndex((edge) => edge > y);
    return below < 0 ? this.rows.length - 1 : Math.max(0, below - 1);
  }

  /**
   * Joins rows or steps until each group has a pixel. Returns their firsts, and the end.
   * @param {number} first
   * @param {number} end
   * @param {(index: number) => number} place
   */
  groups(first, end, place) {
    const firsts = [first];
    for (let i = first + 1; i < end; i++) {
      if (Math.round(place(i)) > Math.round(place(firsts[firsts.length - 1])) &&
          Math.round(place(i)) < Math.round(place(end))) {
        firsts.push(i);
      }
    }
    this.sharesPixels = this.sharesPixels || firsts.length < end - first - 1;
    return [...firsts, end];
  }

  /** One path for each colour keeps a large map quick. */
  drawCells() {
    const {axis, rows, edges} = this;
    const bands = this.groups(0, rows.length, (row) => edges[row]);
    const columns = this.groups(axis.first, axis.end, (step) => axis.xOfStep(step));
    const xs = columns.map((step) => Math.round(axis.xOfStep(step)));
    const cells = addSvg(this.chart, "g", {class: "cells"});
    const paths = Array(HEAT_LEVELS + 1).fill("");
    for (let band = 0; band + 1 < bands.length; band++) {
      const members = rows.slice(bands[band], bands[band + 1]);
      const top = Math.round(edges[bands[band]]);
      const span = Math.round(edges[bands[band + 1]]) - top;
      const height = span >= 10 ? span - 1 : span;
      for (let column = 0; column + 1 < columns.length; column++) {
        let load = 0;
        for (const row of members) {
          load += axis.loads.fraction(row, columns[column], columns[column + 1]) / members.length;
        }
        const x = xs[column];
        const width = xs[column + 1] - x;
        paths[Math.round(load * HEAT_LEVELS)] += `M${x} ${top}h${width}v${height}h${- width}z`;
        if (width >= 34 && height >= 14 && members.length === 1) {
          addLabel(
              this.chart, x + width / 2, top + height / 2, formatPercent(load, 0), "middle",
              load > 0.6 ? "light" : "dark");
        }
      }
    }
    paths.forEach(
        (d, level) => d && addSvg(cells, "path", {d, fill: rampColour(level / HEAT_LEVELS)}));
    addSvg(this.chart, "rect", {
      x: axis.left,
      y: HEAT_TOP,
      width: axis.right - axis.left,
      height: this.bottom - HEAT_TOP,
      class: "frame",
    });
  }

  drawRowLabels() {
    const {axis, rows, edges} = this;
    const {resources} = this.report;
    const most = Math.floor((axis.left - 8) / LETTER_WIDTH);
    const height = (this.bottom - HEAT_TOP) / rows.length;
    const stride = height >= 11 ? 1 : roundNumbers(0, 48 / height, 2)[1];
    let free = -Infinity;
    let firstOfKind = 0;
    rows.forEach((resource, row) => {
      if (row > 0 && resources[resource].kind !== resources[rows[row - 1]].kind) {
        const y = edges[row];
        addSvg(this.chart, "line", {x1: 0, x2: axis.right, y1: y, y2: y, class: "axis"});
        firstOfKind = row;
      }
      const y = (edges[row] + edges[row + 1]) / 2;
      const isTall = edges[row + 1] - edges[row] >= 11;
      if (y >= free && (isTall || (row - firstOfKind) % stride === 0)) {
        addLabel(
            this.chart, axis.left - 6, y, shorten(resources[resource].name, most), "end", "dark");
        free = y + 10.9;
      }
    });
  }

  /** Each row's load in the time on show. Of rows that share a pixel, the largest shows. */
  drawTotals() {
    const {axis, rows, edges} = this;
    const left = axis.right + 8;
    const totals = rows.map((row) => axis.loads.fraction(row, axis.first, axis.end));
    const bars = addSvg(this.chart, "path", {fill: "#a9bdd6", class: "cells"});
    let d = "";
    totals.forEach((total, row) => {
      const span = edges[row + 1] - edges[row];
      d += `M${left} ${edges[row]}h${52 * total}v${span >= 10 ? span - 1 : Math.max(1, span)}H${
          left}z`;
      if (span >= 11) {
        addLabel(
            this.chart, left + 3, edges[row] + span / 2, formatPercent(total, 0), "start", "dark");
      }
    });
    setAttributes(bars, {d});
    addLabel(this.chart, left, HEAT_TOP - 14, "overall");
  }

  drawScale() {
    const left = this.axis.right - 190;
    for (let i = 0; i < 32; i++) {
      addSvg(this.chart, "rect", {
        x: left + 4 * i,
        y: 9,
        width: 4,
        height: 10,
        fill: rampColour(i / 31),
        class: "cells",
      });
    }
    addLabel(this.chart, left - 5, 14, "idle", "end");
    addLabel(this.chart, left + 133, 14, "busy");
  }

  drawPhases() {
    const {axis} = this;
    const marks = (this.report.job?.phases ?? [])
                      .map((time) => time - this.report.start)
                      .filter((time) => time >= axis.from && time <= axis.to)
                      .map((time) => `M${axis.x(time)} ${HEAT_TOP - 5}v5`);
    addSvg(this.chart, "path", {d: marks.join(""), stroke: "#1b2430"});
  }

  /**
   * Outlines the cells between two, or none.
   * @param {Cell | null} a
   * @param {Cell | null} b
   */
  mark(a, b) {
    if (!a || !b) {
      setAttributes(this.cursor, {width: 0, height: 0});
      return;
    }
    const x = this.axis.xOfStep(Math.min(a.step, b.step));
    const y = this.edges[Math.min(a.row, b.row)];
    setAttributes(this.cursor, {
      x,
      y,
      width: Math.max(1, this.axis.xOfStep(Math.max(a.step, b.step) + 1) - x),
      height: Math.max(1, this.edges[Math.max(a.row, b.row) + 1] - y),
    });
  }
}
