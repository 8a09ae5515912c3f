// What report/data.c writes into the page. Times are seconds.

/** Percent imbalance, imbalance percentage, imbalance time, deviation, skewness and kurtosis. */
type Metrics = (number|null)[];

interface Curves {
  /** The factors that normalise the metrics. */
  scales: Metrics;
  steps: Metrics[];
}

/** A range of the resources, with curves for each of the report's factors. */
interface View {
  name: string;
  first: number;
  count: number;
  isWeighted: boolean;
  curves: Curves[];
}

interface Usage {
  columns: string[];
  rows: {name: string; count: number; seconds: number[]}[];
}

interface Route {
  from: number;
  to: number;
  links: number;
  bytes: number;
}

interface Routes {
  names: string[];
  blockSize: number;
  /** Between blocks of names. */
  cells: Route[];
  /** Between names. */
  busiest: Route[];
}

interface Job {
  tasks: number;
  movedTasks: number;
  policy: string;
  /** Work, imbalance, waiting and outside; see report/account.h. */
  budget: number[];
  /** As created and as run. */
  imbalances: (number|null)[];
  phases: number[];
  ranks: {created: number; run: number; createdTasks: number; runTasks: number}[];
  calls: Usage;
}

interface Report {
  isOwn: boolean;
  hasDevices: boolean;
  start: number;
  seconds: number;
  /** The shortest step, and their number. The others are `factors` times as long. */
  step: number;
  steps: number;
  factor: number;
  factors: number[];
  resources: {name: string; kind: number; speed: number; load: number}[];
  kinds: {name: string; count: number; speed: number; basis: string}[];
  /** The loads, step by step. */
  cells: string;
  views: View[];
  usage: Usage;
  routes: Routes|null;
  job: Job|null;
}

/** A place in the heat map; not part of the data. */
interface Cell {
  row: number;
  step: number;
}
