// Elements, colours and the tooltip. Texts from the trace enter the page only as text nodes.

/** Distinct with the common kinds of colour blindness, after Okabe and Ito. */
const PALETTE = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#6b7280",
  "#8a7a00",
];
const RAMP = [[255, 250, 222], [190, 228, 184], [84, 184, 196], [37, 110, 176], [18, 42, 105]];
const LETTER_WIDTH = 6.4;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {string} tag
 */
function addHtml(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addSvg(parent, tag, attributes, text = "") {
  const element = document.createElementNS(byId("heat-map").namespaceURI, tag);
  setAttributes(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

/**
 * @param {Element} parent
 * @param {number} x
 * @param {number} y
 * @param {string} text
 */
function addLabel(parent, x, y, text, anchor = "start", style = "") {
  return addSvg(parent, "text", {x, y: y + 4, "text-anchor": anchor, class: style}, text);
}

/**
 * Empties a chart for drawing in pixels.
 * @param {string} id
 * @param {number} height
 */
function startChart(id, height) {
  const chart = byId(id);
  const width = Math.max(280, Math.floor(chart.getBoundingClientRect().width));
  chart.replaceChildren();
  setAttributes(chart, {viewBox: `0 0 ${width} ${height}`});
  return {chart, width};
}

/** @param {number} fraction */
function rampColour(fraction) {
  const place = Math.min(1, Math.max(0, fraction)) * (RAMP.length - 1);
  const index = Math.min(RAMP.length - 2, Math.floor(place));
  const mix = RAMP[index].map((low, i) => low + (RAMP[index + 1][i] - low) * (place - index));
  return `rgb(${mix.map(Math.round).join()})`;
}

/**
 * @param {Element} parent
 * @param {string} colour
 * @param {string} text
 */
function addSwatch(parent, colour, text) {
  const swatch = addHtml(parent, "span");
  swatch.className = "swatch";
  swatch.style.background = colour;
  parent.append(text);
}

/**
 * @param {string} id
 * @param {{name: string, colour: string}[]} entries
 */
function drawLegend(id, entries) {
  byId(id).replaceChildren();
  for (const entry of entries) {
    addSwatch(addHtml(byId(id), "li"), entry.colour, entry.name);
  }
}

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {string} title
 * @param {string[][]} rows
 */
function showTip(at, title, rows) {
  const tip = byId("tip");
  tip.replaceChildren();
  addHtml(tip, "b", shorten(title, 200));
  for (const row of rows) {
    const line = addHtml(tip, "div");
    row.forEach((text) => addHtml(line, "span", text));
  }
  tip.hidden = false;
  tip.style.left = "0";
  const {width, height} = tip.getBoundingClientRect();
  const fitsRight = at.clientX + width + 24 < document.documentElement.clientWidth;
  tip.style.left = `${Math.max(0, fitsRight ? at.clientX + 16 : at.clientX - width - 16)}px`;
  tip.style.top = `${Math.max(0, Math.min(at.clientY + 16, innerHeight - height - 8))}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

/**
 * @param {Element} element
 * @param {string} title
 * @param {string[][]} rows
 */
function addTip(element, title, rows) {
  element.addEventListener(
      "pointermove", (event) => showTip(/** @type {PointerEvent} */ (event), title, rows));
  element.addEventListener("pointerleave", hideTip);
}

/**
 * A pointer's place in a chart's own pixels.
 * @param {Element} chart
 * @param {MouseEvent} event
 */
function placeIn(chart, event) {
  const box = chart.getBoundingClientRect();
  const scale = /** @type {SVGSVGElement} */ (chart).viewBox.baseVal.width / box.width;
  return {x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale};
}
