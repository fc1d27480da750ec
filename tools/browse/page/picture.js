// A picture of a line or a plane, with its scale and what a reader must know about it.

import { SPECIALS, css, specialOf } from './colours.js';
import { $, button, control, html } from './dom.js';
import { count, exact } from './format.js';
import { heatMap, linePlot } from './plots.js';
import { go, place } from './place.js';
import { makePointable } from './pointer.js';
import { elements, freeAxes, gridOf, part, sliceText } from './slices.js';
import { GAPS, note } from './values.js';

/** @typedef {import('./types.js').Picture} Picture */
/** @typedef {import('./types.js').Range} Range */
/** @typedef {import('./types.js').View} View */
/** @typedef {import('./axes.js').Span} Span */

/**
 * The span of the finite values, in which low > high if there is none, and a count of the others.
 * @param {Float64Array} values
 */
function survey(values) {
  const span = { low: Infinity, high: -Infinity };
  const specials = new Map(SPECIALS.map((special) => [special, 0]));
  for (const value of values) {
    if (Number.isFinite(value)) {
      span.low = Math.min(span.low, value);
      span.high = Math.max(span.high, value);
    } else {
      specials.set(specialOf(value), Number(specials.get(specialOf(value))) + 1);
    }
  }
  return { span, specials: [...specials].filter(([, number]) => number) };
}

/**
 * The span in the address, else the data's own.
 * @param {Span} own @param {Picture} picture
 */
function chooseScale(own, { offset }) {
  const [low, high] = (place().scale || '').split(',').map(parseFloat);
  const held = offset === '0' && Number.isFinite(low) && Number.isFinite(high) && low <= high;
  control('hold').checked = held;
  control('hold').disabled = !held && (offset !== '0' || own.low > own.high);
  control('hold').onchange = () => go({ scale: held ? null : `${own.low},${own.high}` });
  return held ? { low, high } : own;
}

/** @param {Picture} picture @param {Range[]} ranges */
function samplingNote(picture, ranges) {
  if (elements(picture.ranges) === elements(ranges)) return '';
  const every = freeAxes(ranges).map((axis) => count(picture.ranges[axis].step / ranges[axis].step));
  return note(html('strong', {}, 'Downsampled: '), `1 value in ${every.join(' × ')} is shown. Zoom in for the others.`,
    place().fine ? '' : button('Sharpen', () => go({ fine: 1 })));
}

/** @param {ReturnType<typeof survey>['specials']} specials */
function legend(specials) {
  return specials.length ? note(...specials.flatMap(([{ name, colour }, number]) => {
    const swatch = html('span', { class: 'swatch' });
    swatch.style.background = css(colour);
    return [swatch, `${name} × ${count(number)}\u2003`];
  })) : '';
}

/**
 * The slice from one corner of the samples to the other, with all that lies between them.
 * @param {import('./slices.js').Grid} grid @param {Picture} picture @param {Range[]} ranges
 * @param {import('./pointer.js').Cell} a @param {import('./pointer.js').Cell} b
 */
function between(grid, picture, ranges, a, b) {
  return ranges.map((range, axis) => {
    if (range.single) return range;
    const ends = axis === grid.down ? [a.row, b.row] : [a.column, b.column];
    const every = picture.ranges[axis].step / range.step;
    return part(range, Math.min(...ends) * every, (Math.abs(ends[0] - ends[1]) + 1) * every);
  });
}

/**
 * @param {Picture} picture @param {import('./types.js').Parameters} wanted @param {View} view
 * @param {Range[]} ranges
 */
export function pictureOf(picture, { snapshot, base, region, field }, view, ranges) {
  const grid = gridOf(picture.ranges, view.order);
  const { span, specials } = survey(picture.values);
  const reach = Math.max(-span.low, span.high);
  const flat = grid.down === undefined;
  const scale = chooseScale(base && !flat ? { low: -reach, high: reach } : span, picture);
  const plot = (flat ? linePlot : heatMap)({
    grid, scale, values: picture.values, width: $('display').clientWidth, whole: view.content === 'integer', diverging: Boolean(base),
  });
  const text = (/** @type {number} */ value) => exact(value, picture.offset, base && view.content === 'float' ? 'double' : view.content);
  const name = `${base ? 'Δ ' : ''}${region}${field ? `.${field}` : ''}`;
  const readout = html('p', { class: 'readout', 'aria-live': 'polite' });
  makePointable(plot, grid, `${flat ? 'Line plot' : 'Heat map'} of ${name}`, {
    point: ({ row, column }) => readout.replaceChildren(
      `${name}[${grid.index(row, column).join(', ')}] = ${text(picture.values[grid.offset(row, column)])}`),
    zoom: (a, b) => go({ slice: sliceText(between(grid, picture, ranges, a, b), view.shape) }),
  });
  return [samplingNote(picture, ranges), readout, plot.element, legend(specials), ...[
    base && `This is ${snapshot} minus ${base}.`,
    span.low === span.high && `Every ${specials.length ? 'finite ' : ''}value shown is ${text(span.low)}.`,
    span.low > span.high && 'No value shown is finite.',
    picture.offset !== '0' && `Add ${picture.offset} to the scale.`,
    view.content === 'complex' && 'Complex numbers are drawn as their magnitudes.',
    picture.gaps && GAPS,
  ].map((remark) => (remark ? note(String(remark)) : ''))];
}
