// Draws heat maps and line plots.

import { bottomLabels, clamp, fraction, gridLines, indexTicks, margin, sideLabels, valueTicks } from './axes.js';
import { DIVERGING, RISING, SHADES, css, specialOf } from './colours.js';
import { html, svg } from './dom.js';

/** @typedef {import('./axes.js').Box} Box */
/**
 * @typedef {{grid: import('./slices.js').Grid, values: Float64Array, scale: import('./axes.js').Span,
 *   width: number, whole: boolean, diverging: boolean}} Data
 * @typedef {{element: HTMLElement, drawing: SVGElement, box: Box, cursor: (row: number, column: number) => Box}} Plot
 */

const TOP = 8;
const BOTTOM = 24;
const BAR = 14;
/** Planes up to this much longer than wide have square cells. */
const TRUE_ASPECT = 4;

const tallest = () => clamp(innerHeight - 520, 300, 900);

/** @param {Data} data */
const ticksOf = ({ scale, whole }) => (scale.low > scale.high ? [] : valueTicks(scale, 8, whole));

/**
 * @param {Box} box @param {number} columns @param {number} rows
 * @param {(row: number, column: number) => number[]} colourAt
 */
function canvasOf(box, columns, rows, colourAt) {
  const canvas = html('canvas', { width: columns, height: rows });
  const image = new ImageData(columns, rows);
  image.data.fill(255);
  for (let i = 0; i < rows * columns; i += 1) image.data.set(colourAt(Math.floor(i / columns), i % columns), 4 * i);
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d')).putImageData(image, 0, 0);
  Object.assign(canvas.style, { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` });
  return canvas;
}

/** @param {Data} data @param {Box} box @param {SVGElement[]} parts @param {HTMLElement[]} canvases */
function assemble({ width, grid }, box, parts, canvases) {
  const drawing = svg('svg', { width, height: TOP + box.height + BOTTOM, 'aria-hidden': true },
    ...parts, svg('rect', { ...box, class: 'frame' }), ...bottomLabels(box, indexTicks(grid.columns, box.width)));
  return { element: html('div', { class: 'plot' }, ...canvases, drawing), drawing, box };
}

/**
 * The box grows to a size that can be seen.
 * @param {number} x @param {number} y its middle
 * @param {number} width @param {number} height
 */
function centred(x, y, width = 0, height = 0) {
  const [w, h] = [Math.max(width, 7), Math.max(height, 7)];
  return { x: x - w / 2, y: y - h / 2, width: w, height: h };
}

/** @param {Data} data @param {number} left @param {number} right margins */
function fitPlane({ grid: { rows, columns }, width }, left, right) {
  const aspect = Math.abs((columns.count * columns.step) / (rows.count * rows.step));
  const shown = clamp(aspect, 1 / TRUE_ASPECT, TRUE_ASPECT);
  const room = Math.max(width - left - right, 40);
  const height = Math.round(Math.min(tallest(), room / shown));
  return { x: left, y: TOP, width: aspect < shown ? room : Math.round(height * shown), height };
}

/**
 * Row 0 is at the top, as in the table.
 * @param {Data} data @returns {Plot}
 */
export function heatMap(data) {
  const { grid, values, scale } = data;
  const shades = data.diverging ? DIVERGING : RISING;
  const colourOf = (/** @type {number} */ value) => (Number.isFinite(value)
    ? shades[Math.round(clamp(fraction(value, scale), 0, 1) * (SHADES - 1))] : specialOf(value).colour);
  const ticks = ticksOf(data);
  const box = fitPlane(data, margin(indexTicks(grid.rows, 0)) + 8, 2 * BAR + margin(ticks));
  const bar = { ...box, x: box.x + box.width + BAR, width: BAR };
  const rowTicks = indexTicks(grid.rows, box.height).map(({ at, text }) => ({ at: 1 - at, text }));
  const canvases = [
    canvasOf(box, grid.columns.count, grid.rows.count, (row, column) => colourOf(values[grid.offset(row, column)])),
    canvasOf(bar, 1, SHADES, (row) => (scale.low === scale.high ? colourOf(scale.low) : shades[SHADES - 1 - row])),
  ].slice(0, ticks.length ? 2 : 1);
  const [width, height] = [box.width / grid.columns.count, box.height / grid.rows.count];
  return {
    ...assemble(data, box, [...sideLabels(box, rowTicks), ...sideLabels(bar, ticks, 'right')], canvases),
    cursor: (row, column) => centred(box.x + (column + 0.5) * width, box.y + (row + 0.5) * height, width, height),
  };
}

/**
 * Where values share a pixel, the line passes through their least and their greatest.
 * @param {Float64Array} values @param {number} pixels @returns {number[]} positions
 */
function extremes(values, pixels) {
  const share = Math.max(1, Math.floor(values.length / pixels));
  const kept = [];
  for (let start = 0; start < values.length; start += share) {
    /** @type {Map<string, number>} */
    const found = new Map();
    let [least, most] = [-1, -1];
    for (let i = start; i < Math.min(start + share, values.length); i += 1) {
      if (!Number.isFinite(values[i])) {
        found.set(specialOf(values[i]).name, i);
      } else {
        if (least < 0 || values[i] < values[least]) least = i;
        if (most < 0 || values[i] > values[most]) most = i;
      }
    }
    kept.push(...[...new Set([least, most, ...found.values()])].filter((i) => i >= 0).sort((a, b) => a - b));
  }
  return kept;
}

/** @param {Data} data @returns {Plot} */
export function linePlot(data) {
  const { values, scale } = data;
  const PADDING = 0.04;
  const inset = (/** @type {number} */ at) => PADDING + at * (1 - 2 * PADDING);
  const ticks = ticksOf(data).map(({ at, text }) => ({ at: inset(at), text }));
  const box = { x: margin(ticks), y: TOP, width: Math.max(data.width - margin(ticks) - 16, 40), height: Math.min(tallest(), 360) };
  const x = (/** @type {number} */ i) => box.x + ((i + 0.5) * box.width) / values.length;
  const y = (/** @type {number} */ i) => box.y + box.height * (1 - clamp(inset(fraction(values[i], scale)) || 0, 0, 1));
  const kept = extremes(values, box.width);
  const finite = (/** @type {number} */ i) => Number.isFinite(values[i]);
  const path = kept.map((i, k) => (finite(i) ? `${k && finite(kept[k - 1]) ? 'L' : 'M'}${x(i)},${y(i)}h0` : '')).join('');
  const flaws = kept.filter((i) => !finite(i)).map((i) =>
    svg('line', { x1: x(i), x2: x(i), y1: box.y, y2: box.y + box.height, stroke: css(specialOf(values[i]).colour), 'stroke-width': 2 }));
  const dots = values.length * 8 > box.width ? []
    : kept.filter(finite).map((i) => svg('circle', { class: 'dot', cx: x(i), cy: y(i), r: 2.5 }));
  const line = svg('g', { class: 'first' }, svg('path', { class: 'curve', d: path }), ...dots);
  return {
    ...assemble(data, box, [...gridLines(box, ticks), ...sideLabels(box, ticks), ...flaws, line], []),
    cursor: (row, column) => centred(x(column), finite(column) ? y(column) : box.y + box.height / 2),
  };
}
