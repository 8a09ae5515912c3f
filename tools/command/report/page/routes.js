// Migrations between ranks, or the links of other traces, as a matrix and a list.

/**
 * @param {Routes} routes
 * @param {string} noun
 */
function drawRouteMatrix(routes, noun) {
  const {names, blockSize} = routes;
  const blocks = Math.ceil(names.length / blockSize);
  const [left, top, side] = [72, 32, 216];
  const {chart} = startChart("routes", top + side + 2);
  const size = side / blocks;
  const most = Math.max(...routes.cells.map((cell) => cell.links));
  const nameOf = (/** @type {number} */ block) => blockSize === 1 ?
      names[block] :
      `${names[block * blockSize]} … ${names[Math.min(names.length, (block + 1) * blockSize) - 1]}`;
  addSvg(chart, "rect", {x: left, y: top, width: side, height: side, fill: "#f6f8fa"});
  for (const cell of routes.cells) {
    const [x, y] = [left + cell.to * size, top + cell.from * size];
    const shade = 0.2 + (0.8 * cell.links) / most;
    const box = addSvg(chart, "rect", {
      x,
      y,
      width: size,
      height: size,
      fill: rampColour(shade),
      class: "cells",
    });
    addTip(box, formatCount(cell.links, noun), [
      ["from", nameOf(cell.from)],
      ["to", nameOf(cell.to)],
      ...(cell.bytes > 0 ? [["data", formatBytes(cell.bytes)]] : []),
    ]);
    const text = formatCount(cell.links);
    if (size >= Math.max(16, text.length * LETTER_WIDTH + 4)) {
      addLabel(chart, x + size / 2, y + size / 2, text, "middle", shade > 0.6 ? "light" : "dark");
    }
  }
  addSvg(chart, "rect", {x: left, y: top, width: side, height: side, class: "frame"});
  for (let block = 0; block < blocks; block++) {
    const name = names[block * blockSize];
    const middle = (block + 0.5) * size;
    if (block % Math.ceil(18 / size) === 0) {
      addLabel(chart, left - 5, top + middle, shorten(name, 10), "end", "dark");
    }
    // Columns are narrow, and the rows show what the numbers stand for.
    const brief = size >= 54 ? shorten(name, Math.floor(size / LETTER_WIDTH)) :
                               shorten(/^\D+(\d+)$/.exec(name)?.[1] ?? name, 5);
    if (block % Math.ceil((blocks > 12 || !/^\d+$/.test(brief) ? 36 : 16) / size) === 0) {
      addLabel(chart, left + middle, top - 8, brief, "middle", "dark");
    }
  }
  addLabel(chart, left - 12, top - 12, "from", "end");
  addLabel(chart, left + side / 2, 7, "to", "middle");
}

/** @param {Report} report */
function drawRoutes(report) {
  const {routes, isOwn} = report;
  byId("routes-title").textContent = isOwn ? "Migrations between ranks" : "Links";
  byId("routes-body").hidden = !routes;
  if (!routes) {
    byId("routes-note").textContent = "No task left its rank.";
    return;
  }
  const noun = isOwn ? "task" : "link";
  drawRouteMatrix(routes, noun);
  const hasBytes = routes.busiest.some((route) => route.bytes > 0);
  const table = byId("busiest-routes");
  table.replaceChildren();
  addRow(table, "th", ["Busiest routes", isOwn ? "Tasks" : "Links", ...(hasBytes ? ["Data"] : [])]);
  for (const route of routes.busiest) {
    addRow(table, "td", [
      [route.from, route.to].map((end) => shorten(routes.names[end], 40)).join(" → "),
      formatCount(route.links),
      ...(hasBytes ? [formatBytes(route.bytes)] : []),
    ]);
  }
  const total = routes.cells.reduce((sum, cell) => sum + cell.links, 0);
  byId("routes-note").textContent = [
    `${formatCount(total, noun)} in all${isOwn ? ", counting those that were given back" : ""}.`,
    isOwn && "A route's data is its inputs, and the results and fetched data that came back.",
    routes.blockSize > 1 && `A row or column stands for ${routes.blockSize} neighbours.`,
  ].filter(Boolean).join(" ");
}
