// Numbers for people.

/** @typedef {import('./types.js').Exact} Exact */

/** @param {number} value @param {number} digits significant ones, at most */
export function rounded(value, digits) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : `${value < 0 ? '-' : ''}inf`;
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e7)) return String(Number(value.toPrecision(digits)));
  return value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
}

/**
 * Whole numbers in full, others rounded.
 * @param {Exact | null} value
 */
export function brief(value) {
  if (value === null) return '';
  return typeof value === 'string' || Number.isSafeInteger(value) ? String(value) : rounded(value, 5);
}

/** @param {Exact} value */
export const count = (value) => BigInt(value).toLocaleString('en');

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/**
 * The unit of about this many bytes.
 * @param {number} bytes @returns {[number, string]}
 */
export function sizeUnit(bytes) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return [1024 ** power, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]];
}

/** @param {number} seconds @returns {[number, string]} */
export function timeUnit(seconds) {
  /** @type {[number, string][]} */
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's'], [1e-3, 'ms']];
  return seconds ? units.find(([unit]) => seconds >= unit) || [1e-6, 'µs'] : [1, 's'];
}

/** @param {number} value @param {[number, string]} unit */
const inUnit = (value, [unit, name]) => `${rounded(value / unit, value / unit < 1000 ? 3 : 4)} ${name}`;

/** @param {number} bytes */
export const size = (bytes) => inUnit(bytes, sizeUnit(bytes));

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return inUnit(seconds, timeUnit(seconds));
  const [unit, name] = timeUnit(seconds);
  const [lesser, lesserName] = timeUnit(unit - 1);
  return `${Math.floor(seconds / unit)} ${name} ${Math.floor((seconds % unit) / lesser)} ${lesserName}`;
}

/**
 * Local time; the Swedish form is ISO 8601's.
 * @param {number} unixTime
 */
export const moment = (unixTime) => new Date(unixTime * 1000).toLocaleString('sv');

/**
 * A picture's value, as the shortest text that reads back the same.
 * @param {number} value @param {string} offset
 * @param {import('./types.js').View['content']} content
 */
export function exact(value, offset, content) {
  if (!Number.isFinite(value)) return rounded(value, 1);
  if (content === 'integer' && Number.isInteger(value)) {
    return Number.isSafeInteger(value) ? String(BigInt(offset) + BigInt(value)) : `≈ ${rounded(value, 15)}`;
  }
  for (let digits = 1; content === 'float' && digits <= 9; digits += 1) {
    if (Math.fround(Number(value.toPrecision(digits))) === value) return rounded(value, digits);
  }
  return String(value);
}
