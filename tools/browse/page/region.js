// The chosen region: which part of it is shown, and how.

import { download, get, getPicture } from './api.js';
import { clamp } from './axes.js';
import { $, control, fill, fillSelect, html, replace, set } from './dom.js';
import { pictureOf } from './picture.js';
import { glide, go, place } from './place.js';
import { elements, entire, freeAxes, part, single, sliceText, toPlane } from './slices.js';
import { Latest, onPress } from './tasks.js';
import { tableOf, textOf } from './values.js';

/** @typedef {import('./types.js').View} View */
/** @typedef {import('./types.js').Range} Range */
/** @typedef {import('./types.js').Parameters} Parameters */
/**
 * @typedef {{snapshot: string, base: string, region: import('./types.js').Region, ranks: number,
 *   saved: number}} Choice `saved` tells apart two snapshots of one name, if a store is made anew.
 */

/** The cells to each side of a NaN that is zoomed in on. */
const SURROUNDINGS = 32;

/** @type {Latest<View>} */
const views = new Latest();
/** @type {Latest<import('./types.js').Picture>} */
const pictures = new Latest();
/** @type {Latest<void>} */
const display = new Latest();

/** @param {import('./types.js').Field[]} fields @returns {string[]} */
const fieldPaths = (fields) => fields.flatMap(({ name, fields: inner }) =>
  [name, ...fieldPaths(inner).map((path) => `${name}.${path}`)]);

/**
 * What is being typed stays.
 * @param {string} id @param {string} value
 */
function suggest(id, value) {
  const input = control(id);
  if (input.dataset.suggested !== value || input !== document.activeElement) input.value = value;
  input.dataset.suggested = value;
}

/**
 * These work even if the region cannot be opened as chosen.
 * @param {Choice} choice
 */
function showChoosers({ region, ranks }) {
  const { field = '', slice = '', rank = '' } = place();
  fill('region-name', region.name);
  $('rank-control').hidden = !rank && (ranks < 2 || region.spread === 'shared');
  $('field-control').hidden = !field && !region.fields.length;
  $('whole').hidden = !/\d/.test(slice);
  fillSelect('field', [['', 'all'], ...fieldPaths(region.fields).map((path) => /** @type {[string, string]} */ ([path, path]))], field);
  set($('rank'), { max: ranks - 1 });
  for (const name of ['rank', 'field', 'slice']) control(name).onchange = () => go({ [name]: control(name).value.trim() });
  $('whole').onclick = () => go({ slice: null });
}

/**
 * A slider for each axis that is fixed. They are kept while they can be, so a drag goes on.
 * @param {View} view @param {Range[]} ranges
 */
function showIndices({ shape }, ranges) {
  const fixed = [...ranges.keys()].filter((axis) => ranges[axis].single && shape[axis] > 1);
  if ($('indices').dataset.axes !== String(fixed)) {
    replace(set($('indices'), { 'data-axes': String(fixed) }), ...fixed.map((axis) =>
      html('label', {}, `Axis ${axis}`,
        html('input', { type: 'range', min: 0, id: `index-${axis}` }),
        html('output', { id: `at-${axis}` }))));
  }
  for (const axis of fixed) {
    const slider = set(control(`index-${axis}`), { max: shape[axis] - 1 });
    if (!slider.matches(':active')) slider.value = String(ranges[axis].start);
    fill(`at-${axis}`, String(ranges[axis].start));
    slider.oninput = () => glide({
      slice: sliceText(ranges.map((range, i) => (i === axis ? single(Number(slider.value)) : range)), shape),
    });
  }
}

/** @param {View} view @param {Range[]} ranges */
function showPlanes({ shape }, ranges) {
  const axes = [...shape.keys()];
  const planes = [...axes.flatMap((a) => axes.slice(a + 1).map((b) => [a, b])), ...axes.map((a) => [a])];
  $('plane-control').hidden = shape.length < 2;
  fillSelect('plane', planes.map((plane) => [String(plane), plane.length > 1 ? plane.join(' and ') : `${plane} (a line)`]),
    String(freeAxes(ranges)));
  control('plane').onchange = () => {
    const free = control('plane').value.split(',').map(Number);
    const middle = (/** @type {Range} */ range) => single(part(range, Math.floor(range.count / 2), 1).start);
    go({ slice: sliceText(ranges.map((range, axis) => (free.includes(axis) ? entire(shape[axis]) : middle(range))), shape) });
  };
}

/**
 * Moves the view to the first NaN, in the picture and in the table.
 * @param {Parameters} subject @param {View} shown
 */
async function findNan(subject, shown) {
  const rank = shown.rank === null ? null : await get('nan-rank', subject);
  const whole = { ...subject, rank, slice: null };
  /** @type {[number[], View]} */
  const [index, view] = await Promise.all([get('nan', whole), get('view', whole)]);
  const { shape, content } = view;
  const near = toPlane(rank === shown.rank ? shown : view).map((range, axis) => {
    const start = clamp(index[axis] - SURROUNDINGS, 0, Math.max(0, shape[axis] - 2 * SURROUNDINGS));
    return range.single ? single(index[axis]) : part(entire(shape[axis]), start, 2 * SURROUNDINGS);
  });
  const [row, column] = freeAxes(near).map((axis) => index[axis] - near[axis].start);
  go({ rank, slice: sliceText(near, shape), row, column, at: String(index), tab: content === 'struct' ? null : place().tab });
  return `The first NaN is at [${index.join(', ')}]${rank === null ? '' : ` of rank ${rank}`}.`;
}

/**
 * A press while the view is still on its way waits for it, and never acts on the one before.
 * @param {Choice} choice @param {Parameters} subject @param {Promise<View>} coming
 */
function showActions({ snapshot, region }, subject, coming) {
  const name = region.name + (subject.field ? `.${subject.field}` : '');
  $('find-nan').hidden = !region.nans;
  onPress('find-nan', async () => findNan(subject, await coming));
  for (const format of ['npy', 'csv']) {
    $(`download-${format}`).title = `Download ${name}${subject.slice ? `[${subject.slice}]` : ''}`;
    onPress(`download-${format}`, async () => {
      const { ranges, shape, rank } = await coming;
      return download({ snapshot, format, region: name + (subject.slice ? `[${sliceText(ranges, shape)}]` : ''), rank });
    });
  }
}

/**
 * Returns whether a picture is wanted.
 * @param {View} view @param {Range[]} ranges
 */
function showTabs({ content }, ranges) {
  const drawable = content !== 'text' && content !== 'struct' && elements(ranges) > 1;
  const drawn = drawable && place().tab !== 'values';
  $('tabs').hidden = !drawable;
  $('hold-control').hidden = !drawn;
  set($('tab-picture'), { 'aria-pressed': drawn }).onclick = () => go({ tab: null });
  set($('tab-values'), { 'aria-pressed': !drawn }).onclick = () => go({ tab: 'values' });
  return drawn;
}

/**
 * @param {Choice} choice @param {Parameters} subject @param {View} view @param {Range[]} ranges
 * @param {boolean} drawn @param {AbortSignal} signal
 */
async function contentOf({ base }, subject, view, ranges, drawn, signal) {
  if (!elements(ranges)) return [html('p', { class: 'empty' }, 'No elements.')];
  if (view.content === 'text') return textOf(subject, signal);
  if (!drawn) return tableOf(subject, base, view, ranges, signal);
  const wanted = { ...subject, base, slice: sliceText(ranges, view.shape), fine: place().fine };
  return pictureOf(await pictures.get(wanted, (own) => getPicture(wanted, own)), wanted, view, ranges);
}

/** @param {import('./tasks.js').Pass} pass @param {Choice} choice */
async function showView(pass, choice) {
  const { rank, field, slice } = place();
  const subject = { snapshot: choice.snapshot, saved: choice.saved, region: choice.region.name, rank, field, slice };
  const coming = views.get(subject, (signal) => get('view', subject, signal));
  showActions(choice, subject, coming);
  const view = await pass.wait(coming);
  const ranges = toPlane(view);
  const order = view.order === 'F' && view.shape.length > 1 ? ', Fortran order' : '';
  fill('region-type', choice.region.kind === 'array'
    ? `${view.content === 'struct' ? 'struct' : view.type}[${view.shape.join(', ')}]${order}` : choice.region.kind);
  suggest('rank', view.rank === null ? '' : String(view.rank));
  suggest('slice', sliceText(ranges, view.shape));
  $('slice-control').hidden = view.content === 'text';
  showIndices(view, ranges);
  showPlanes(view, ranges);
  const drawn = showTabs(view, ranges);
  await pass.wait(display.get([choice, place(), $('display').clientWidth, innerHeight], async (signal) => {
    const content = await contentOf(choice, subject, view, ranges, drawn, signal);
    if (!signal.aborted) replace($('display'), ...content);
  }));
}

/** @param {import('./tasks.js').Pass} pass @param {Choice} choice */
export async function showRegion(pass, choice) {
  showChoosers(choice);
  set($('display'), { 'aria-busy': true });
  if (await pass.attempt('region-problem', () => showView(pass, choice))) {
    display.cancel();
    fill('display');
  }
  if (!pass.superseded) set($('display'), { 'aria-busy': false });
}
