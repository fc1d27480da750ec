// A region's values as a paged table, or as text.

import { get } from './api.js';
import { clamp } from './axes.js';
import { button, html } from './dom.js';
import { count } from './format.js';
import { go, place } from './place.js';
import { freeAxes, gridOf, indexAt, part, single, sliceText } from './slices.js';

/** @typedef {import('./types.js').Range} Range */
/** @typedef {import('./types.js').Parameters} Parameters */
/** @typedef {{columns: string[], omitted: number, cells: string[], gaps: boolean}} Cells */

const ROWS = 20;
const COLUMNS = { integer: 8, float: 6, double: 4, complex: 2, struct: 1, text: 1 };

export const GAPS = 'No rank holds some of these cells; zeroes stand for them.';

/** @param {import('./dom.js').Child[]} children */
export const note = (...children) => html('p', { class: 'notes' }, ...children);

/** @param {Parameters} subject @param {AbortSignal} signal */
export async function textOf(subject, signal) {
  const { text, cut } = await get('text', subject, signal);
  return [html('pre', { tabindex: 0 }, text), cut ? note('This is only the start. A download has it all.') : ''];
}

/**
 * The page of an axis that holds the position in the address, with buttons to turn it.
 * @param {'row' | 'column'} name @param {Range} range @param {number} length
 */
function paging(name, range, length) {
  const last = Math.floor((range.count - 1) / length);
  const number = clamp(Math.floor(Number(place()[name]) / length) || 0, 0, last);
  const page = part(range, number * length, length);
  const turn = (/** @type {string} */ sign, /** @type {string} */ label, /** @type {number} */ to) =>
    button(sign, () => go({ [name]: clamp(to, 0, last) * length }), {
      'aria-label': `${label} ${name}s`, 'data-key': `${label} ${name}s`, 'aria-disabled': clamp(to, 0, last) === number,
    });
  const pager = last ? html('span', {}, turn('«', 'First', 0), ' ', turn('‹', 'Previous', number - 1),
    ` ${name}s ${count(page.start)}–${count(indexAt(page, page.count - 1))} `,
    turn('›', 'Next', number + 1), ' ', turn('»', 'Last', last)) : '';
  return { page, pager };
}

/** @param {string} text @param {string} before its text in the snapshot that is compared with */
const cell = (text, before) => html('td', { class: /^[^"]*nan/.test(text) ? 'nan' : '' },
  text === before ? '' : html('span', { class: 'quiet' }, `${before} → `), text);

/** @param {Cells} found @param {Cells} before @param {Range[]} ranges @param {'C' | 'F'} order */
function cellTable({ columns: fields, cells }, before, ranges, order) {
  const grid = gridOf(ranges, order);
  const flat = grid.down === undefined; // a line is set upright
  const [rows, columns] = flat ? [grid.columns, single(0)] : [grid.rows, grid.columns];
  const across = Array.from({ length: columns.count }, (_, column) => column);
  const headings = across.flatMap((column) => fields.map((field) =>
    html('th', { scope: 'col' }, [flat ? '' : String(indexAt(columns, column)), field].filter(Boolean).join(' ') || 'value')));
  const body = Array.from({ length: rows.count }, (_, row) => html('tr', {},
    html('th', { scope: 'row' }, grid.across === undefined ? '' : String(indexAt(rows, row))),
    ...across.flatMap((column) => fields.map((field, k) => {
      const element = flat ? row : grid.offset(row, column);
      const was = before.cells[element * before.columns.length + before.columns.indexOf(field)];
      return cell(cells[element * fields.length + k], before.columns.includes(field) ? was : 'none');
    }))));
  return html('div', { class: 'scroll values', tabindex: 0, 'data-key': 'table' }, html('table', {},
    html('thead', {}, html('tr', {}, html('th', {}, 'index'), ...headings)), html('tbody', {}, ...body)));
}

/**
 * @param {Parameters} subject @param {string} base @param {import('./types.js').View} view
 * @param {Range[]} ranges @param {AbortSignal} signal
 */
export async function tableOf(subject, base, view, ranges, signal) {
  const shown = [...ranges];
  const pagers = freeAxes(ranges).map((axis, i) => {
    const { page, pager } = i ? paging('column', ranges[axis], COLUMNS[view.content]) : paging('row', ranges[axis], ROWS);
    shown[axis] = page;
    return pager;
  });
  const wanted = { ...subject, slice: sliceText(shown, view.shape) };
  /** @type {Cells} */
  const found = await get('cells', wanted, signal);
  const other = base ? await get('view', { ...wanted, snapshot: base }, signal) : view;
  if (String([other.shape, other.order]) !== String([view.shape, view.order])) {
    throw new Error(`“${subject.region}” has another shape or order in ${base}`);
  }
  const before = base ? await get('cells', { ...wanted, snapshot: base }, signal) : found;
  return [cellTable(found, before, shown, view.order), html('div', { class: 'row pager' }, ...pagers.filter(Boolean)),
    found.omitted ? note(`${count(found.omitted)} more columns are left out; choose a field.`) : '',
    view.content === 'struct' ? note('Choose a field to plot it.') : '',
    found.gaps ? note(GAPS) : ''];
}
