// Reading and zooming a plot, with a pointer or with the keyboard.

import { clamp } from './axes.js';
import { set, svg } from './dom.js';
import { place } from './place.js';

/** @typedef {{row: number, column: number}} Cell */
/** @typedef {{point: (cell: Cell) => void, zoom: (a: Cell, b: Cell) => void}} Listener */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const STRIDE = 10;
const LEAST_DRAG = 6;

/**
 * The cell that the address singles out, if it is in the picture.
 * @param {import('./slices.js').Grid} grid
 */
function namedCell({ down, across, rows, columns, index }) {
  const wanted = (place().at || '').split(',').map(parseFloat);
  const row = down === undefined ? 0 : (wanted[down] - rows.start) / rows.step;
  const column = (wanted[across] - columns.start) / columns.step;
  return String(index(row, column)) === place().at && Number.isInteger(row) && Number.isInteger(column) ? { row, column } : null;
}

/**
 * @param {import('./plots.js').Plot} plot @param {import('./slices.js').Grid} grid
 * @param {string} label @param {Listener} listener
 */
export function makePointable({ element, drawing, box, cursor }, grid, label, listener) {
  const { rows, columns } = grid;
  const [marker, lasso] = [svg('rect', { class: 'cursor' }), svg('rect', { class: 'lasso' })];
  let current = { row: Math.floor(rows.count / 2), column: Math.floor(columns.count / 2) };
  /** @type {PointerEvent | null} */
  let pressed = null;

  const within = (/** @type {number} */ row, /** @type {number} */ column) =>
    ({ row: clamp(Math.floor(row), 0, rows.count - 1), column: clamp(Math.floor(column), 0, columns.count - 1) });

  /** @param {PointerEvent} event */
  function cellUnder({ clientX, clientY }) {
    const { left, top } = element.getBoundingClientRect();
    return within(((clientY - top - box.y) / box.height) * rows.count, ((clientX - left - box.x) / box.width) * columns.count);
  }

  /** @param {Cell} cell */
  function pointAt(cell) {
    current = cell;
    set(marker, cursor(cell.row, cell.column));
    listener.point(cell);
  }

  /** @param {Cell} a @param {Cell} b */
  function stretchLasso(a, b) {
    const [width, height] = [box.width / columns.count, box.height / rows.count];
    set(lasso, {
      x: box.x + Math.min(a.column, b.column) * width, width: (Math.abs(a.column - b.column) + 1) * width,
      y: box.y + Math.min(a.row, b.row) * height, height: (Math.abs(a.row - b.row) + 1) * height,
    });
  }

  element.onpointerdown = (event) => {
    if (event.button) return;
    pressed = event;
    element.setPointerCapture(event.pointerId);
    pointAt(cellUnder(event));
  };
  element.onpointermove = (event) => {
    pointAt(cellUnder(event));
    if (pressed) stretchLasso(cellUnder(pressed), current);
  };
  element.onpointerup = (event) => {
    if (pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) >= LEAST_DRAG) {
      listener.zoom(cellUnder(pressed), cellUnder(event));
    }
  };
  element.addEventListener('lostpointercapture', () => {
    pressed = null;
    set(lasso, { width: 0 });
  });
  element.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    const toward = (/** @type {number} */ down, /** @type {number} */ right) => within(current.row + down, current.column + right);
    const stride = event.shiftKey ? STRIDE : 1;
    if (event.altKey || (!arrow && event.key !== 'Enter')) return;
    event.preventDefault();
    if (arrow) pointAt(toward(arrow[0] * stride, arrow[1] * stride));
    else listener.zoom(toward(-rows.count / 8, -columns.count / 8), toward(rows.count / 8, columns.count / 8));
  };

  set(element, { tabindex: 0, role: 'application', 'aria-label': label, 'data-key': 'plot' });
  drawing.append(lasso, marker);
  const named = namedCell(grid);
  if (named) pointAt(within(named.row, named.column));
}
