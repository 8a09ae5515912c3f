// Tables of time by kernel or state.

/**
 * @param {Element} table
 * @param {string} tag
 * @param {string[]} texts
 */
function addRow(table, tag, texts) {
  const row = addHtml(table, "tr");
  texts.forEach((text) => addHtml(row, tag, text));
  return row;
}

/**
 * @param {string} id
 * @param {Usage} usage
 * @param {string[]} titles of the names and the counts
 */
function drawUsage(id, usage, titles) {
  const table = byId(id);
  const columns = usage.columns;
  const totals = usage.rows.map((row) => row.seconds.reduce((sum, seconds) => sum + seconds));
  const most = Math.max(...totals) || 1;
  const head = addRow(table, "th", [...titles, "Mean", "Total"]);
  columns.forEach((name, i) => addSwatch(addHtml(head, "th"), PALETTE[i], shorten(name, 40)));
  addHtml(head, "th");
  usage.rows.forEach((entry, i) => {
    const row = addRow(table, "td", [
      shorten(entry.name, 200),
      formatCount(entry.count),
      formatSeconds(totals[i] / entry.count),
      formatSeconds(totals[i]),
      ...columns.map(
          (_, column) => entry.seconds[column] ? formatSeconds(entry.seconds[column]) : "–"),
    ]);
    const cell = addHtml(row, "td");
    cell.className = "bar";
    const bar = addSvg(cell, "svg", {viewBox: "0 0 100 1", preserveAspectRatio: "none"});
    let x = 0;
    entry.seconds.forEach((seconds, column) => {
      const width = (100 * seconds) / most;
      addSvg(bar, "rect", {x, width, height: 1, fill: PALETTE[column]});
      x += width;
    });
  });
}
