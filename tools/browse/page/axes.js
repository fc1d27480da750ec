// Scales, ticks and the frame of a chart.

import { svg } from './dom.js';
import { rounded } from './format.js';

/** @typedef {{low: number, high: number}} Span */
/** @typedef {{at: number, text: string}} Tick `at` runs from 0 to 1 along the axis */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

export const CHARACTER_WIDTH = 7;

/**
 * Where a value lies in a span, from 0 to 1. Halving keeps the widest spans finite.
 * @param {number} value @param {Span} span
 */
export function fraction(value, { low, high }) {
  if (low === high) return 0.5 + Math.sign(value - low) / 2;
  const scale = Number.isFinite(high - low) ? 1 : 0.5;
  return (value * scale - low * scale) / (high * scale - low * scale);
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * The least of 1, 2, 5, 10, 20... that is no less.
 * @param {number} rough
 */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
}

/**
 * Round values in a span, or where it is too narrow for any, its ends.
 * @param {Span} span @param {number} most @param {boolean} whole
 */
function roundValues({ low, high }, most, whole) {
  const step = Math.max(roundStep(high / most - low / most), whole ? 1 : 0);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: most + 1 }, (_, i) => (first + i) * step)
    .filter((value) => value >= low && value <= high);
  return values.length > 1 && new Set(values).size === values.length ? values : [...new Set([low, high])];
}

/**
 * With as many digits as tell the ticks apart.
 * @param {Span} span @param {number} most @param {boolean} whole @returns {Tick[]}
 */
export function valueTicks(span, most, whole = false) {
  const values = roundValues(span, most, whole);
  const texts = (/** @type {number} */ digits) => values.map((value) => rounded(value, digits));
  const tolerance = (span.high / 1000) - (span.low / 1000);
  let digits = 1;
  while (digits < 17 && texts(digits).some((text, i) => Math.abs(Number(text) - values[i]) > tolerance)) digits += 1;
  return texts(digits).map((text, i) => ({ at: fraction(values[i], span), text }));
}

/**
 * Round indices, each at the middle of its cell.
 * @param {import('./types.js').Range} range @param {number} pixels @returns {Tick[]}
 */
export function indexTicks({ start, count, step }, pixels) {
  const last = start + (count - 1) * step;
  const span = { low: Math.min(start, last), high: Math.max(start, last) };
  const room = 36 + CHARACTER_WIDTH * String(span.high).length;
  return roundValues(span, Math.max(2, Math.floor(pixels / room)), true)
    .map((index) => ({ at: ((index - start) / step + 0.5) / count, text: String(index) }));
}

/**
 * The margin that these ticks need.
 * @param {Tick[]} ticks
 */
export const margin = (ticks) => 10 + CHARACTER_WIDTH * Math.max(0, ...ticks.map(({ text }) => text.length));

/** @param {Box} box @param {Tick[]} ticks */
export const bottomLabels = (box, ticks) => ticks.map(({ at, text }) =>
  svg('text', { x: box.x + at * box.width, y: box.y + box.height + 15, 'text-anchor': 'middle' }, text));

/**
 * Ticks rise from the bottom.
 * @param {Box} box @param {Tick[]} ticks @param {'left' | 'right'} side
 */
export const sideLabels = (box, ticks, side = 'left') => ticks.map(({ at, text }) => svg('text', {
  x: side === 'left' ? box.x - 6 : box.x + box.width + 6,
  y: box.y + (1 - at) * box.height + 4,
  'text-anchor': side === 'left' ? 'end' : 'start',
}, text));

/** @param {Box} box @param {Tick[]} ticks */
export const gridLines = (box, ticks) => ticks.map(({ at }) => {
  const y = box.y + (1 - at) * box.height;
  return svg('line', { class: 'grid', x1: box.x, x2: box.x + box.width, y1: y, y2: y });
});
