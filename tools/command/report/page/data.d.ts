// What report/data.c writes into the page. Times are seconds.

/** Percent imbalance, imbalance percentage, imbalance time, deviation, skewness and kurtosis. */
type Metrics = (number|null)[];

interface Curves {
  /** The factors that bring the first four metrics into 0 to 1. */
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

interface Style {
  kind: "task"|"loan"|"copy"|"mpi";
  title: string;
  label?: string;
}

interface Tasks {
  /** Shorter states may be merged; or 0. */
  resolution: number;
  styles: Style[];
  /**
   * A bar is its start after that of the one before, its length, its style and its rank; a merged
   * one also has its states and their time. These times are nanoseconds.
   */
  tracks: {name: string; bars: number[][]}[];
  labelled: number;
  longest: {label: string; track: string; start: number; seconds: number}[];
}

interface Job {
  tasks: number;
  movedTasks: number;
  policy: string;
  /** Work, imbalance, waiting and outside; see report/account.h. */
  budget: number[];
  elapsed: number;
  /** Before and after balancing, as the summary prints them. */
  imbalances: string[];
  phases: number[];
  ranks: {created: number; run: number; createdTasks: number; runTasks: number}[];
  calls: Usage;
  timeline: Tasks;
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

/** Nor is this. The rank is a task's origin or a loan's borrower. */
interface Bar {
  start: number;
  end: number;
  style: Style;
  rank: number;
  count: number;
  seconds: number;
}
