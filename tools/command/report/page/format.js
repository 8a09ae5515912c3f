// Numbers as text.

/** @param {number} value */
function formatNumber(value, digits = 3) {
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits));
}

/**
 * The unit that suits a time, and how many of it make a second.
 * @param {number} seconds
 */
function timeUnit(seconds) {
  const index =
      seconds > 0 ? Math.min(3, Math.max(0, Math.ceil(-Math.log10(seconds / 0.9995) / 3))) : 0;
  return {name: ["s", "ms", "µs", "ns"][index], scale: 1000 ** index};
}

/** @param {number} seconds */
function formatSeconds(seconds, digits = 3) {
  const unit = timeUnit(seconds);
  return `${formatNumber(seconds * unit.scale, digits)} ${unit.name}`;
}

/** @param {number} fraction */
function formatPercent(fraction, decimals = fraction > 0 && fraction < 0.0995 ? 1 : 0) {
  return `${(100 * fraction).toFixed(decimals)}%`;
}

/** @param {number} count */
function formatCount(count, noun = "") {
  return count.toLocaleString("en-US") + (noun && ` ${noun}${count === 1 ? "" : "s"}`);
}

/** @param {number} bytes */
function formatBytes(bytes) {
  const index = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${formatNumber(bytes / 1000 ** index)} ${["B", "kB", "MB", "GB", "TB"][index]}`;
}

/**
 * Names differ mostly at their ends.
 * @param {string} name
 * @param {number} most
 */
function shorten(name, most) {
  const letters = [...name];
  const head = Math.floor(most / 3);
  return letters.length <= most ?
      name :
      `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - most).join("")}`;
}

/**
 * Up to about `count` round numbers in a range.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function roundNumbers(low, high, count) {
  const least = (high - low) / Math.max(1, count);
  const decade = 10 ** Math.floor(Math.log10(least));
  const gap = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const numbers = [];
  for (let i = Math.ceil(low / gap - 1e-9); i * gap <= high + gap * 1e-9; i++) {
    numbers.push(+(i * gap).toPrecision(12));
  }
  return numbers;
}
