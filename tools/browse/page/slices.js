// Slices, as one range for each axis.

/** @typedef {import('./types.js').Range} Range */

/** @param {Range} range @param {number} position */
export const indexAt = (range, position) => range.start + position * range.step;

/** @param {number} index @returns {Range} */
export const single = (index) => ({ start: index, count: 1, step: 1, single: true });

/** @param {number} extent @returns {Range} */
export const entire = (extent) => ({ start: 0, count: extent, step: 1, single: false });

/**
 * At most `count` of its indices, from the one at `position`.
 * @param {Range} range @param {number} position @param {number} count @returns {Range}
 */
export const part = (range, position, count) =>
  ({ ...range, start: indexAt(range, position), count: Math.min(count, range.count - position) });

/**
 * The axes that are not fixed at one index.
 * @param {Range[]} ranges
 */
export const freeAxes = (ranges) => [...ranges.keys()].filter((axis) => !ranges[axis].single);

/** @param {Range[]} ranges */
export const elements = (ranges) => ranges.reduce((product, { count }) => product * count, 1);

/**
 * NumPy's notation.
 * @param {Range[]} ranges @param {number[]} shape
 */
export function sliceText(ranges, shape) {
  return ranges.map((range, axis) => {
    if (range.single) return String(range.start);
    if (range.count === shape[axis] && range.step === 1) return ':';
    const stop = indexAt(range, range.count - 1) + Math.sign(range.step);
    return `${range.start}:${stop < 0 ? '' : stop}${range.step === 1 ? '' : `:${range.step}`}`;
  }).join(', ');
}

/**
 * Fixes axes at their middle until two are left (or one, of a single row): short ones, which tend to be components, and then
 * those that are slowest in storage, which leaves the least to read.
 * @param {import('./types.js').View} view
 */
export function toPlane({ ranges, order }) {
  const SHORT = 4;
  const free = order === 'C' ? freeAxes(ranges) : freeAxes(ranges).reverse();
  free.sort((a, b) => Math.min(ranges[a].count, SHORT + 1) - Math.min(ranges[b].count, SHORT + 1));
  const fixed = !elements(ranges) ? []
    : free.filter((axis, i) => i < free.length - 2 || (i < free.length - 1 && ranges[axis].count === 1));
  return ranges.map((range, axis) =>
    (fixed.includes(axis) ? single(indexAt(range, range.count > SHORT ? Math.floor(range.count / 2) : 0)) : range));
}

/**
 * The free axes of what the server sent, as rows and columns. A line is one row.
 * @param {Range[]} ranges @param {'C' | 'F'} order
 */
export function gridOf(ranges, order) {
  const [across, down] = freeAxes(ranges).reverse();
  const rows = ranges[down] || single(0);
  const columns = ranges[across] || single(0);
  return {
    down, across, rows, columns,
    /**
     * Where a cell lies among the values.
     * @param {number} row @param {number} column
     */
    offset: (row, column) => (order === 'C' ? row * columns.count + column : column * rows.count + row),
    /** @param {number} row @param {number} column */
    index: (row, column) => ranges.map((range, axis) => indexAt(range, axis === down ? row : Number(axis === across) * column)),
  };
}

/** @typedef {ReturnType<typeof gridOf>} Grid */
