// The charts that only targetDART's own traces have.

const BUDGET_PARTS = [
  {name: "Work", colour: "#256eb0", meaning: "The tasks, were they spread evenly"},
  {name: "Uneven load", colour: "#d55e00", meaning: "The busiest device's excess over that"},
  {name: "Waiting", colour: "#f0c05a", meaning: "Tasks were pending, but that device had room"},
  {name: "No tasks", colour: "#cbd2db", meaning: "Start-up, host code and MPI"},
];
/** Before and after balancing. */
const RANK_COLOURS = ["#e69f00", "#256eb0"];
const MOST_PAIRED_RANKS = 32;

/** @param {Job} job */
function drawBudget(job) {
  const {chart, width} = startChart("budget", 20);
  const total = job.budget.reduce((sum, seconds) => sum + seconds);
  let x = 0;
  drawLegend("budget-legend", BUDGET_PARTS.map((part, i) => {
    const share = job.budget[i] / total;
    const amount = `${formatSeconds(job.budget[i])} (${formatPercent(share)})`;
    const bar = addSvg(chart, "rect", {x, width: share * width, height: 20, fill: part.colour});
    addTip(bar, `${part.name}: ${amount}`, [[part.meaning]]);
    x += share * width;
    return {name: `${part.name} ${amount}`, colour: part.colour};
  }));
}

/** @param {Job} job */
function drawRanks(job) {
  const {ranks} = job;
  const [left, top, bottom] = [56, 10, 226];
  const {chart, width} = startChart("ranks", bottom + 20);
  const slot = (width - left - 12) / ranks.length;
  const most = ranks.reduce((high, rank) => Math.max(high, rank.created, rank.run), 0) || 1;
  // Few ranks have their two bars side by side. Many get a panel for each.
  const isPaired = ranks.length <= MOST_PAIRED_RANKS;
  const height = isPaired ? bottom - top : (bottom - top - 16) / 2;
  const bar = isPaired ? Math.min(64, slot * 0.38) : Math.max(1, slot);
  [ranks.map((rank) => rank.created), ranks.map((rank) => rank.run)].forEach((values, side) => {
    const base = isPaired || side === 1 ? bottom : top + height;
    const y = (/** @type {number} */ seconds) => base - (seconds / most) * height;
    for (const tick of isPaired && side === 1 ? [] : roundNumbers(0, most, height / 30)) {
      addSvg(chart, "line", {x1: left, x2: width - 12, y1: y(tick), y2: y(tick), class: "grid"});
      addLabel(chart, left - 6, y(tick), formatSeconds(tick), "end");
    }
    const offset = isPaired ? slot / 2 + (side - 1) * bar : 0;
    const bars = values.map(
        (value, i) => `M${left + i * slot + offset} ${base}V${y(value)}h${bar}V${base}z`);
    addSvg(chart, "path", {d: bars.join(""), fill: RANK_COLOURS[side], class: "cells"});
  });
  const numbers = roundNumbers(0, Math.max(1, ranks.length - 1), (width - left) / 56);
  for (const rank of numbers.filter((each) => Number.isInteger(each) && each < ranks.length)) {
    addLabel(chart, left + (rank + 0.5) * slot, bottom + 11, `rank ${rank}`, "middle");
  }
  chart.onpointerleave = hideTip;
  chart.onpointermove = (event) => {
    const number = Math.floor((placeIn(chart, event).x - left) / slot);
    const rank = ranks[number];
    if (!rank) {
      hideTip();
      return;
    }
    showTip(event, `rank ${number}`, [
      ["before", `${formatSeconds(rank.created)} in ${formatCount(rank.createdTasks, "task")}`],
      ["after", `${formatSeconds(rank.run)} in ${formatCount(rank.runTasks, "task")}`],
    ]);
  };
  drawLegend("ranks-legend", ["before", "after"].map((name, side) => {
    const imbalance = job.imbalances[side];
    return {
      name: imbalance === "undefined" ? name : `${name}: ${imbalance} imbalance`,
      colour: RANK_COLOURS[side],
    };
  }));
}
