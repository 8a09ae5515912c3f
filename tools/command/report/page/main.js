// Fills the page.

/** @param {Report} report */
function describe(report) {
  const {job, kinds, resources} = report;
  const load = resources.reduce((sum, resource) => sum + resource.load, 0);
  const mix = kinds.map((kind) => `${formatCount(kind.count)} × ${shorten(kind.name, 60)}`);
  return [
    formatSeconds(report.seconds),
    job && formatCount(job.ranks.length, "rank"),
    job || kinds.length > 1 ? mix.join(" and ") : formatCount(resources.length, "resource"),
    job && formatCount(job.tasks, "task"),
    job && job.policy && `policy ${job.policy}`,
    `mean load ${formatPercent(load / resources.length / report.seconds)}`,
  ].filter(Boolean)
      .join("  ·  ");
}

function main() {
  /** @type {Report} */
  const report = JSON.parse(byId("data").textContent ?? "");
  const {job} = report;
  byId("facts").textContent = describe(report);
  byId("efficiency-section").hidden = byId("budget-section").hidden = byId("ranks-section").hidden =
      !job;
  byId("calls-section").hidden = !job || job.calls.rows.length === 0;
  byId("routes-section").hidden = !report.isOwn && !report.routes;

  if (report.hasDevices) {
    byId("usage-title").textContent = "Time by kernel and device";
    byId("usage-note").textContent = "Tasks that run side by side each count in full.";
    drawUsage("usage", report.usage, ["Kernel", "Tasks"]);
  } else {
    byId("usage-title").textContent = "Time by state and resource";
    byId("usage-note").textContent =
        "All states, whether they are load or not. A state includes those within it.";
    drawUsage("usage", report.usage, ["State", "Count"]);
  }
  if (job) {
    byId("elapsed").textContent = formatSeconds(job.elapsed);
    drawUsage("calls", job.calls, ["Call", "Count"]);
  }
  drawRoutes(report);
  const timeline = new Timeline(report);
  const tasks = job && job.timeline.tracks.length > 0 ? new TaskChart(job, report.seconds) : null;
  const drawJob = () => job && [drawBudget(job), drawRanks(job), tasks?.draw()];
  drawJob();

  let width = byId("timeline").clientWidth;
  addEventListener("resize", () => {
    if (width !== byId("timeline").clientWidth) {
      width = byId("timeline").clientWidth;
      timeline.redraw();
      drawJob();
    }
  });
}

main();
