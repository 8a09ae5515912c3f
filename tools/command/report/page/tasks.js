// The timeline of single tasks. A canvas has the bars, and a chart over it the labels and pointer.

const TASKS_TOP = 6;
const OTHER_COLOURS = {
  task: "#3f4a59",
  loan: "#b9a2e0",
  copy: "#1b2430",
  mpi: "#dfe4ea"
};
const OTHER_NAMES = {
  task: "other kernels",
  loan: "lent core",
  copy: "copy",
  mpi: "MPI call"
};
const SHORTEST_VIEW = 1e-7;

/**
 * By rank, and within one the CPU first and the program's threads last.
 * @param {Tasks} tasks
 */
function unpackTracks(tasks) {
  const collator = new Intl.Collator("en", {numeric: true});
  const tracks = tasks.tracks.map((track) => {
    let start = 0;
    /** @type {Bar[]} */
    const bars = track.bars.map(([gap, length, style, rank, count = 1, time = length]) => {
      start += gap;
      const times = {start: start / 1e9, end: (start + length) / 1e9, seconds: time / 1e9};
      return {...times, style: tasks.styles[style], rank, count};
    });
    return {name: track.name, bars};
  });
  return tracks.sort((a, b) => collator.compare(a.name, b.name));
}

class TaskChart {
  /**
   * @param {Job} job
   * @param {number} seconds
   */
  constructor(job, seconds) {
    this.job = job;
    this.seconds = seconds;
    this.tracks = unpackTracks(job.timeline);
    this.kernels = this.rankKernels();
    this.times = [0, seconds];
    this.rows = [0, this.tracks.length];
    /** @type {{x: number, y: number} | null} */
    this.dragStart = null;
    this.box = {left: 0, right: 0, bottom: 0};
    /** @type {Element | null} */
    this.cursor = null;
    const {resolution} = job.timeline;
    byId("tasks-section").hidden = false;
    byId("tasks-note").textContent = resolution > 0 ?
        `The trace is large, so neighbours within ${formatSeconds(resolution)} are merged.` :
        "";
    this.listLongest();
    this.listen();
  }

  /** Those with the most time get the colours. */
  rankKernels() {
    /** @type {Map<string, number>} */
    const totals = new Map();
    for (const {bars} of this.tracks) {
      for (const {style, seconds} of bars.filter((bar) => bar.style.kind === "task")) {
        totals.set(style.title, (totals.get(style.title) ?? 0) + seconds);
      }
    }
    return new Map([...totals].sort((a, b) => b[1] - a[1]).map(([title], i) => [title, i]));
  }

  /** @param {number} time */
  x(time) {
    const {box, times} = this;
    return box.left + ((time - times[0]) / (times[1] - times[0])) * (box.right - box.left);
  }

  /** @param {number} x */
  timeAt(x) {
    const {box, times} = this;
    const part = Math.min(1, Math.max(0, (x - box.left) / (box.right - box.left)));
    return times[0] + part * (times[1] - times[0]);
  }

  get rowHeight() {
    return (this.box.bottom - TASKS_TOP) / (this.rows[1] - this.rows[0]);
  }

  /** @param {number} row */
  y(row) {
    return TASKS_TOP + (row - this.rows[0]) * this.rowHeight;
  }

  /** @param {number} y */
  rowAt(y) {
    const row = this.rows[0] + Math.floor((y - TASKS_TOP) / this.rowHeight);
    return Math.min(this.rows[1] - 1, Math.max(this.rows[0], row));
  }

  /**
   * @param {Bar} bar
   * @param {boolean} isByOrigin
   */
  colourOf({style, rank}, isByOrigin) {
    if (isByOrigin && (style.kind === "task" || style.kind === "loan")) {
      return PALETTE[rank % PALETTE.length];
    }
    const index = style.kind === "task" ? this.kernels.get(style.title) : undefined;
    return PALETTE[index ?? PALETTE.length] ?? OTHER_COLOURS[style.kind];
  }

  draw() {
    const count = this.rows[1] - this.rows[0];
    const bottom = TASKS_TOP + Math.min(520, 24 * count);
    const {chart, width} = startChart("tasks", bottom + 22);
    const letters = this.tracks.reduce((most, track) => Math.max(most, track.name.length), 5);
    const left = Math.ceil(Math.min(width / 4, 10 + LETTER_WIDTH * Math.min(letters, 32)));
    this.box = {left, right: width - 32, bottom};
    this.drawAxes(chart);
    this.drawBars(width, bottom + 22);
    this.drawLegend();
    this.cursor = addSvg(chart, "rect", {class: "cell-cursor"});
  }

  /** @param {Element} chart */
  drawAxes(chart) {
    const {box, times, rows} = this;
    const [width, height] = [box.right - box.left, box.bottom - TASKS_TOP];
    addSvg(chart, "rect", {x: box.left, y: TASKS_TOP, width, height, class: "frame"});
    for (let row = rows[0]; row < rows[1]; row += Math.ceil(13 / this.rowHeight)) {
      const name = shorten(this.tracks[row].name, Math.floor((box.left - 8) / LETTER_WIDTH));
      addLabel(chart, box.left - 6, this.y(row + 0.5), name, "end", "dark");
    }
    const unit = timeUnit(times[1]);
    const digits = Math.log10(times[1] / (times[1] - times[0]));
    for (const time of roundNumbers(times[0], times[1], width / (80 + 8 * digits))) {
      const x = this.x(time);
      addSvg(chart, "line", {x1: x, x2: x, y1: box.bottom, y2: box.bottom + 4, class: "axis"});
      const text = `${formatNumber(time * unit.scale, 12)} ${unit.name}`;
      addLabel(chart, x, box.bottom + 12, text, "middle", "time");
    }
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  drawBars(width, height) {
    const canvas = /** @type {HTMLCanvasElement} */ (byId("task-bars"));
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const isByOrigin = selectById("task-colour").value === "origin";
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    for (let row = this.rows[0]; row < this.rows[1]; row++) {
      const bars = this.tracks[row].bars.filter(
          (bar) => bar.end >= this.times[0] && bar.start <= this.times[1]);
      bars.forEach((bar) => this.drawBar(pen, row, bar, this.colourOf(bar, isByOrigin)));
    }
  }

  /**
   * A copy lies along the bottom of its task.
   * @param {number} row
   * @param {Bar} bar
   */
  outlineOf(row, bar) {
    const x = Math.max(this.box.left, this.x(bar.start));
    const full = this.rowHeight >= 6 ? this.rowHeight - 2 : this.rowHeight;
    const height = bar.style.kind === "copy" ? full / 3 : full;
    const width = Math.min(this.box.right, this.x(bar.end)) - x;
    return {x, y: this.y(row) + (this.rowHeight + full) / 2 - height, width, height};
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} row
   * @param {Bar} bar
   * @param {string} colour
   */
  drawBar(pen, row, bar, colour) {
    const {x, y, width, height} = this.outlineOf(row, bar);
    pen.fillStyle = colour;
    // A merged bar is as pale as it is idle, and wide ones get a gap so that they can be counted.
    pen.globalAlpha = bar.count > 1 ? Math.max(0.25, bar.seconds / (bar.end - bar.start)) : 1;
    pen.fillRect(x, y, width > 4 ? width - 1 : Math.max(0.5, width), height);
    pen.globalAlpha = 1;
    const letters = Math.floor((width - 8) / LETTER_WIDTH);
    if (letters >= 6 && height >= 12) {
      const isPale = bar.style.kind === "mpi" || colour === OTHER_COLOURS.loan;
      pen.fillStyle = isPale ? "#1b2430" : "white";
      pen.fillText(shorten(TaskChart.nameOf(bar), letters), x + 4, y + height / 2, width - 8);
    }
  }

  /** @param {Bar} bar */
  static nameOf({style, rank}) {
    return style.kind === "loan" ? `lent to rank ${rank}` : style.label ?? style.title;
  }

  drawLegend() {
    const ranks = this.job.ranks.length;
    const isByOrigin = selectById("task-colour").value === "origin";
    const more = (/** @type {number} */ rank) =>
        rank + PALETTE.length < ranks ? `, ${rank + PALETTE.length}, …` : "";
    const names = isByOrigin ? this.job.ranks.map((_, rank) => `rank ${rank}${more(rank)}`) :
                               [...this.kernels.keys()].map((title) => shorten(title, 60));
    const kinds = new Set(this.job.timeline.styles.map((style) => style.kind));
    if (isByOrigin || names.length <= PALETTE.length) {
      kinds.delete("task");
    }
    if (isByOrigin) {
      kinds.delete("loan");
    }
    drawLegend("tasks-legend", [
      ...names.slice(0, PALETTE.length).map((name, i) => ({name, colour: PALETTE[i]})),
      ...[...kinds].sort().map((kind) => ({name: OTHER_NAMES[kind], colour: OTHER_COLOURS[kind]})),
    ]);
  }

  /**
   * The bar at that place, or a thin one within two pixels.
   * @param {number} row
   * @param {{x: number, y: number}} at
   */
  barAt(row, at) {
    /** @type {Bar | null} */
    let nearest = null;
    let least = 2;
    for (const bar of this.tracks[row].bars) {
      const distance = Math.max(0, this.x(bar.start) - at.x, at.x - this.x(bar.end));
      if (distance <= least && (bar.style.kind !== "copy" || at.y >= this.outlineOf(row, bar).y)) {
        [nearest, least] = [bar, distance];
      }
    }
    return nearest;
  }

  /** @param {Record<string, number>} outline */
  mark(outline = {width: 0, height: 0}) {
    setAttributes(/** @type {Element} */ (this.cursor), outline);
  }

  /** @param {{x: number, y: number}} at */
  holds({x, y}) {
    return x >= this.box.left && x <= this.box.right && y >= TASKS_TOP && y <= this.box.bottom;
  }

  /** @param {PointerEvent} event */
  point(event) {
    const at = placeIn(byId("tasks"), event);
    const row = this.rowAt(at.y);
    const bar = this.holds(at) && !this.dragStart ? this.barAt(row, at) : null;
    if (this.dragStart) {
      const {times, rows} = this.selection(this.dragStart, at);
      const [x, y] = [this.x(times[0]), this.y(rows[0])];
      this.mark({x, y, width: this.x(times[1]) - x, height: this.y(rows[1]) - y});
    } else {
      const outline = bar && this.outlineOf(row, bar);
      this.mark(outline ? {...outline, width: Math.max(1, outline.width)} : undefined);
    }
    if (!bar) {
      hideTip();
      return;
    }
    const {style, count} = bar;
    showTip(
        event, TaskChart.nameOf(bar) + (count > 1 ? ` and ${formatCount(count - 1)} more` : ""), [
          ...(style.label === undefined ? [] : [["kernel", style.title]]),
          ["on", this.tracks[row].name],
          ...(style.kind === "task" ? [["created by", `rank ${bar.rank}`]] : []),
          ["start", formatSeconds(bar.start, 7)],
          [count > 1 ? "time in all" : "time", formatSeconds(bar.seconds)],
        ]);
  }

  /**
   * A drag along one axis leaves the other as it is.
   * @param {{x: number, y: number}} a
   * @param {{x: number, y: number}} b
   */
  selection(a, b) {
    const [top, bottom] = [Math.min(a.y, b.y), Math.max(a.y, b.y)];
    return {
      times: Math.abs(a.x - b.x) < 6 ?
          this.times :
          [this.timeAt(Math.min(a.x, b.x)), this.timeAt(Math.max(a.x, b.x))],
      rows: bottom - top < 12 ? this.rows : [this.rowAt(top), this.rowAt(bottom) + 1],
    };
  }

  /**
   * Keeps the view within the trace.
   * @param {number[]} times
   * @param {number[]} rows
   */
  show(times, rows = this.rows) {
    const length = Math.min(this.seconds, Math.max(SHORTEST_VIEW, times[1] - times[0]));
    const from = Math.max(0, Math.min(this.seconds - length, times[0]));
    const count = Math.min(this.tracks.length, rows[1] - rows[0]);
    const first = Math.max(0, Math.min(this.tracks.length - count, rows[0]));
    this.times = [from, from + length];
    this.rows = [first, first + count];
    hideTip();
    this.draw();
  }

  /** @param {number} factor */
  zoom(factor, pivot = (this.times[0] + this.times[1]) / 2) {
    this.show(this.times.map((time) => pivot + (time - pivot) / factor));
  }

  /**
   * By fifths of the view.
   * @param {number} across
   * @param {number} down
   */
  pan(across, down) {
    const {times, rows} = this;
    this.show(
        times.map((time) => time + (across * (times[1] - times[0])) / 5),
        rows.map((row) => row + down * Math.ceil((rows[1] - rows[0]) / 5)));
  }

  listLongest() {
    const {longest, labelled} = this.job.timeline;
    const table = byId("longest");
    byId("longest-section").hidden = labelled === 0;
    byId("longest-note").textContent = `${formatCount(longest.length)} of ${
        formatCount(labelled)}. The report's --json lists all.`;
    addRow(table, "th", ["Label", "Time", "Start", "Ran on", ""]);
    for (const {label, seconds, start, track} of longest) {
      const row = addRow(table, "td", [label, formatSeconds(seconds), formatSeconds(start), track]);
      addHtml(addHtml(row, "td"), "button", "Show").onclick = () => {
        const index = this.tracks.findIndex((each) => each.name === track);
        this.show([start - seconds / 4, start + 1.25 * seconds], [index - 10, index + 11]);
        byId("tasks-section").scrollIntoView({block: "nearest"});
      };
    }
  }

  listen() {
    const chart = byId("tasks");
    chart.onpointermove = (event) => this.point(event);
    chart.onpointerleave = () => [this.mark(), hideTip()];
    chart.onpointerdown = (event) => {
      const at = placeIn(chart, event);
      this.dragStart = event.button === 0 && this.holds(at) ? at : null;
      chart.setPointerCapture(event.pointerId);
    };
    chart.onpointerup = (event) => {
      const chosen = this.dragStart && this.selection(this.dragStart, placeIn(chart, event));
      this.dragStart = null;
      if (chosen) {
        this.show(chosen.times, chosen.rows);
      }
    };
    chart.onpointercancel = () => (this.dragStart = null);
    chart.addEventListener("wheel", (event) => {
      if (event.ctrlKey) {
        event.preventDefault();
        this.zoom(event.deltaY < 0 ? 1.25 : 0.8, this.timeAt(placeIn(chart, event).x));
      }
    }, {passive: false});
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      "+": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      "ArrowLeft": () => this.pan(-1, 0),
      "ArrowRight": () => this.pan(1, 0),
      "ArrowUp": () => this.pan(0, -1),
      "ArrowDown": () => this.pan(0, 1),
    };
    chart.onkeydown = (event) => {
      const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key];
      if (action) {
        event.preventDefault();
        action();
      }
    };
    byId("tasks-in").onclick = () => this.zoom(2);
    byId("tasks-out").onclick = () => this.zoom(0.5);
    byId("tasks-all").onclick = () => this.show([0, this.seconds], [0, this.tracks.length]);
    byId("task-colour").onchange = () => this.draw();
  }
}
