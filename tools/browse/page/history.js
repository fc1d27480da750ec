// A job's history: its charts, and the lists of its snapshots and events.

import { bottomLabels, gridLines, sideLabels, valueTicks } from './axes.js';
import { $, fill, html, link, mark, set, svg, table } from './dom.js';
import { count, duration, moment, size, sizeUnit, timeUnit } from './format.js';
import { linkTo } from './place.js';

/** @typedef {import('./types.js').Summary} Summary */
/** @typedef {import('./types.js').JobEvent} JobEvent */
/** @typedef {import('./types.js').Save} Save */
/** @typedef {Save & {label?: string, damaged?: boolean, pruned?: boolean}} Point */
/** @typedef {import('./axes.js').Box} Box */

/** The charts and the lists show this many snapshots, around the chosen one. */
const WINDOW = 200;
const HEIGHT = 104;
const WIDEST_BAND = 36;

const CHARTS = /** @type {const} */ ([
  { id: 'size-chart', name: 'Size and stored size', keys: ['bytes', 'stored_bytes'], unitOf: sizeUnit },
  { id: 'time-chart', name: 'Stall and time until written', keys: ['stall', 'duration'], unitOf: timeUnit },
]);

/** @template {{seq: number}} T @param {T[]} all @param {number} seq */
export function around(all, seq) {
  const chosen = all.findIndex((snapshot) => snapshot.seq === seq);
  const end = Math.min(all.length, Math.max(WINDOW, chosen < 0 ? all.length : chosen + WINDOW / 2));
  return all.slice(Math.max(0, end - WINDOW), end);
}

/**
 * The log supplies the snapshots that have been pruned.
 * @param {Summary[]} snapshots @param {Save[]} saves @returns {Point[]}
 */
function pointsOf(snapshots, saves) {
  const kept = new Set(snapshots.map(({ seq }) => seq));
  const newest = snapshots.length ? snapshots[snapshots.length - 1].seq : 0;
  const gone = saves.filter(({ seq }) => seq < newest && !kept.has(seq));
  return [...gone.map((save) => ({ ...save, pruned: true })), ...snapshots].sort((a, b) => a.seq - b.seq);
}

/** @param {Summary} snapshot */
export function marksOf(snapshot) {
  const flaws = {
    damaged: snapshot.damaged,
    unreadable: snapshot.bytes === null && !snapshot.damaged,
    suspect: snapshot.suspect,
    [snapshot.first_nans ? 'first NaNs' : 'NaNs']: snapshot.nans,
  };
  const others = { pinned: snapshot.pinned, final: snapshot.final, stop: snapshot.stop };
  return [flaws, others].flatMap((marks) =>
    Object.entries(marks).filter(([, on]) => on).map(([name]) => mark(name, marks === flaws ? 'bad' : '')));
}

/** @param {Point} snapshot */
export function factsOf(snapshot) {
  if (snapshot.bytes === null) return '';
  return [snapshot.label && `“${snapshot.label}”`, `step ${count(snapshot.step)}`, moment(snapshot.time),
    `${size(snapshot.bytes)}, ${size(snapshot.stored_bytes)} stored`, `stall ${duration(snapshot.stall)}`,
  ].filter(Boolean).join(' · ');
}

/**
 * A snapshot's column, which is a link to it.
 * @param {Point} point @param {Box} box @param {number} chosen
 */
function band(point, box, chosen) {
  const tip = svg('title', {}, `@${point.seq}${point.pruned ? ' (pruned)' : ''} ${factsOf(point)}`);
  const flawed = point.nans || point.damaged || point.bytes === null;
  const width = Math.min(box.width, WIDEST_BAND);
  const middle = { ...box, x: box.x + (box.width - width) / 2, width };
  return svg(point.pruned ? 'g' : 'a', { href: linkTo({ seq: point.seq }), tabindex: -1 }, tip,
    point.seq === chosen ? svg('rect', { ...middle, class: 'chosen-band' }) : '',
    svg('rect', { ...box, class: 'band' }),
    flawed ? svg('rect', { ...middle, y: box.y + box.height + 1, height: 3, class: 'flaw' }) : '');
}

/**
 * Each stands after the last snapshot before it.
 * @param {Point[]} points @param {JobEvent[]} events @param {Box} box
 */
function restarts(points, events, box) {
  const again = events.filter(({ event, after }) => event === 'restored' || (event === 'started' && after));
  return again.filter(({ after }) => after >= points[0].seq - 1).map(({ after, time, event }) => {
    const x = box.x + (box.width * points.filter(({ seq }) => seq <= after).length) / points.length;
    return svg('line', { class: 'launch', x1: x, x2: x, y1: box.y - 4, y2: box.y + box.height },
      svg('title', {}, `${event} at ${moment(time)}`));
  });
}

/** @param {{x: number, y: number, pruned?: boolean}[]} spots @param {string} series @param {number} r */
const curve = (spots, series, r) => svg('g', { class: series, 'pointer-events': 'none' },
  svg('polyline', { class: 'curve', points: spots.map(({ x, y }) => `${x},${y}`).join(' ') }),
  ...spots.map(({ x, y, pruned }) => svg('circle', { class: `dot ${pruned ? 'pruned' : ''}`, cx: x, cy: y, r })));

/**
 * @param {typeof CHARTS[number]} chart @param {Point[]} points @param {JobEvent[]} events
 * @param {number} chosen
 */
function drawChart({ id, name, keys, unitOf }, points, events, chosen) {
  const width = $(id).clientWidth;
  const box = { x: 58, y: 8, width: Math.max(width - 66, 1), height: HEIGHT - 28 };
  const pitch = box.width / points.length;
  const top = 1.1 * Math.max(...points.flatMap((point) => keys.map((key) => point[key] || 0))) || 1;
  const [unit, unitName] = unitOf(top);
  const ticks = valueTicks({ low: 0, high: top / unit }, 4).map(({ at, text }) => ({ at, text: `${text} ${unitName}` }));
  const names = points.map(({ seq }, i) => ({ at: (i + 0.5) / points.length, text: `@${seq}` }))
    .filter((_, i) => (points.length - 1 - i) % Math.ceil(52 / pitch) === 0);
  const curves = keys.map((key, series) => curve(
    points.flatMap((point, i) => (point.bytes === null ? [] : [
      { x: box.x + (i + 0.5) * pitch, y: box.y + box.height * (1 - Number(point[key]) / top), pruned: point.pruned }])),
    series ? 'second' : 'first', pitch > 8 ? 2.5 : 1));
  fill(id, svg('svg', { width, height: HEIGHT, role: 'img', 'aria-label': `${name} of each snapshot` },
    ...gridLines(box, ticks), ...sideLabels(box, ticks), ...bottomLabels(box, names),
    ...points.map((point, i) => band(point, { ...box, x: box.x + i * pitch, width: pitch }, chosen)),
    ...restarts(points, events, box), ...curves.reverse()));
}

/** @param {(snapshot: Summary) => string} cell @returns {(snapshot: Summary) => string} */
const ifReadable = (cell) => (snapshot) => (snapshot.bytes === null ? '' : cell(snapshot));

/** @param {Summary[]} snapshots @param {number} chosen */
const snapshotTable = (snapshots, chosen) => table(around(snapshots, chosen).reverse(), {
  Snapshot: ({ seq }) => link(`@${seq}`, linkTo({ seq })),
  Marks: (snapshot) => html('span', {}, ...marksOf(snapshot)),
  '>Step': ifReadable(({ step }) => count(step)),
  Saved: ifReadable(({ time }) => moment(time)),
  '>Size': ifReadable(({ bytes }) => size(Number(bytes))),
  '>Stored': ifReadable((snapshot) => size(snapshot.stored_bytes)),
  '>Stall': ifReadable(({ stall }) => duration(stall)),
  Reason: ifReadable(({ reason }) => reason),
  Label: ifReadable(({ label }) => label),
}, ({ seq }) => seq === chosen);

/** @param {JobEvent[]} events */
const eventTable = (events) => table([...events].reverse(), {
  Time: ({ time }) => moment(time),
  Event: ({ event }) => event,
  Host: ({ host }) => host,
  Snapshot: ({ seq }) => (seq ? `@${seq}` : ''),
  '>Step': ({ step }) => (step === null ? '' : count(step)),
  Details: ({ text }) => text,
});

/** @param {Summary[]} snapshots @param {number} i */
function beforeInRun(snapshots, i) {
  const before = snapshots.slice(0, i).reverse().find(({ bytes }) => bytes !== null);
  return before && before.run === snapshots[i].run ? before : null;
}

/**
 * The oldest of the latest row of snapshots with NaNs, or -1.
 * @param {Summary[]} snapshots
 */
function firstKeptWithNans(snapshots) {
  const last = snapshots.map(({ nans }) => nans > 0).lastIndexOf(true);
  let first = last;
  for (let i = last - 1; i >= 0; i -= 1) {
    if (snapshots[i].bytes === null) continue;
    if (!snapshots[i].nans || snapshots[i].run !== snapshots[last].run) break;
    first = i;
  }
  return first;
}

/**
 * Where the log no longer reaches back to the first NaNs, only bounds are known.
 * @param {Summary} first @param {Summary | null} clean
 */
function onset({ step, nans_since: since }, clean) {
  if (since) return `NaNs first appear in @${since.seq}, step ${count(since.step)}`;
  return `NaNs appear ${clean ? `between steps ${count(clean.step)} and` : 'by step'} ${count(step)}`;
}

/** @param {Summary[]} snapshots @param {import('./types.js').Log} log @param {number} chosen */
export function showHistory(snapshots, { events, saves }, chosen) {
  const points = pointsOf(snapshots, saves);
  const at = firstKeptWithNans(snapshots);
  const first = snapshots[at];
  $('history').hidden = !snapshots.length;
  $('snapshot-list').hidden = !snapshots.length;
  $('event-list').hidden = !events.length;
  if (snapshots.length) CHARTS.forEach((chart) => drawChart(chart, around(points, chosen), events, chosen));
  fill('first-nans', first ? onset(first, beforeInRun(snapshots, at)) : '');
  if (first) set($('first-nans'), { href: linkTo({ seq: first.seq, base: null, region: null }) });
  fill('snapshots', snapshotTable(snapshots, chosen));
  fill('events', eventTable(events));
}
