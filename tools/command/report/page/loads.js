// The report's table of loads, at any of its step lengths.

class Loads {
  /** @param {Report} report */
  constructor(report) {
    const digits = new Uint8Array(128);
    [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach(
        (letter, value) => (digits[letter.charCodeAt(0)] = value));
    const unit = Math.min(report.step, report.seconds) / (2 ** 18 - 1);
    const digit = (/** @type {number} */ at) => digits[report.cells.charCodeAt(at)];
    this.report = report;
    this.factor = report.factor;
    this.shortest =
        new Float32Array(report.cells.length / 3)
            .map(
                (_, i) =>
                    unit * ((digit(3 * i) << 12) | (digit(3 * i + 1) << 6) | digit(3 * i + 2)));
  }

  get steps() {
    return Math.ceil(this.report.steps / this.factor);
  }

  /**
   * From the trace's start. The step after the last starts at its end.
   * @param {number} step
   */
  startOf(step) {
    return step < this.steps ? step * this.factor * this.report.step : this.report.seconds;
  }

  /** @param {number} time */
  stepAt(time) {
    return Math.min(this.steps - 1, Math.max(0, Math.floor(time / this.factor / this.report.step)));
  }

  /**
   * A resource's load from one step to before another.
   * @param {number} resource
   * @param {number} first
   * @param {number} end
   */
  seconds(resource, first, end) {
    const count = this.report.resources.length;
    let sum = 0;
    for (let i = first * this.factor; i < Math.min(end * this.factor, this.report.steps); i++) {
      sum += this.shortest[i * count + resource];
    }
    return sum;
  }

  /**
   * The same, as a fraction of that time.
   * @param {number} resource
   * @param {number} first
   * @param {number} end
   */
  fraction(resource, first, end) {
    const length = this.startOf(end) - this.startOf(first);
    return Math.min(1, this.seconds(resource, first, end) / length);
  }
}

/** The time axis that the heat map and the curves share. */
class TimeAxis {
  /**
   * @param {Loads} loads
   * @param {number[]} times
   * @param {number} left
   * @param {number} right
   */
  constructor(loads, times, left, right) {
    const margin = (times[1] - times[0]) * 1e-9;
    this.loads = loads;
    this.first = loads.stepAt(times[0] + margin);
    this.end = loads.stepAt(times[1] - margin) + 1;
    this.from = loads.startOf(this.first);
    this.to = loads.startOf(this.end);
    this.left = left;
    this.right = right;
    this.ticks = roundNumbers(this.from, this.to, (right - left) / 80);
  }

  /** @param {number} time */
  x(time) {
    return this.left + ((time - this.from) / (this.to - this.from)) * (this.right - this.left);
  }

  /** @param {number} step */
  xOfStep(step) {
    return this.x(this.loads.startOf(step));
  }

  /** @param {number} x */
  stepAt(x) {
    const time = this.from + ((x - this.left) / (this.right - this.left)) * (this.to - this.from);
    return Math.min(this.end - 1, Math.max(this.first, this.loads.stepAt(time)));
  }

  /**
   * @param {Element} chart
   * @param {number} y
   */
  draw(chart, y) {
    const unit = timeUnit(this.to);
    for (const time of this.ticks) {
      const x = this.x(time);
      addSvg(chart, "line", {x1: x, x2: x, y1: y, y2: y + 4, class: "axis"});
      addLabel(chart, x, y + 12, `${formatNumber(time * unit.scale, 9)} ${unit.name}`, "middle");
    }
  }
}
