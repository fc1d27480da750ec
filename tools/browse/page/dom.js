// Builds elements. Strings only ever become text nodes, never markup.

/** @typedef {Node | string} Child */
/** @typedef {Record<string, string | number | boolean>} Attributes */

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * An input, select or button.
 * @param {string} id
 */
export const control = (id) => /** @type {HTMLInputElement} */ ($(id));

/** @template {Element} T @param {T} node @param {Attributes} attributes @param {Child[]} children */
export function set(node, attributes, ...children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, String(value)));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} attributes
 * @param {Child[]} children
 */
export const html = (tag, attributes = {}, ...children) =>
  set(document.createElement(tag), attributes, ...children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  set(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, ...children);

/** @param {string} text @param {() => void} onclick @param {Attributes} attributes */
export const button = (text, onclick, attributes = {}) =>
  Object.assign(html('button', { 'data-key': text, ...attributes }, text), { onclick });

/** @param {string} text @param {string} href */
export const link = (text, href) => html('a', { href, title: text, 'data-key': text }, text);

/** @param {string} text @param {string} tone */
export const mark = (text, tone = '') => html('span', { class: `mark ${tone}` }, text);

/**
 * The keyboard's focus moves to the new element with the same data-key.
 * @param {HTMLElement} parent @param {Child[]} children
 */
export function replace(parent, ...children) {
  const focused = document.activeElement;
  const key = focused && parent.contains(focused) && focused.getAttribute('data-key');
  parent.replaceChildren(...children);
  const heir = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * Like replace, but what looks the same stays, and so do selections and open menus.
 * @param {string} id @param {Child[]} children
 */
export function fill(id, ...children) {
  const parent = $(id);
  const fresh = /** @type {HTMLElement} */ (parent.cloneNode());
  fresh.append(...children.filter(Boolean));
  if (!fresh.isEqualNode(parent)) replace(parent, ...fresh.childNodes);
}

/** @param {string} id @param {[value: string, text: string][]} options @param {string} chosen */
export function fillSelect(id, options, chosen) {
  fill(id, ...options.map(([value, text]) => html('option', { value }, text)));
  if (control(id).value !== chosen) control(id).value = chosen;
}

/**
 * Leaves out what is blank.
 * @param {string} id @param {Record<string, string>} terms
 */
export function fillTerms(id, terms) {
  fill(id, ...Object.entries(terms).filter(([, text]) => text).map(([term, text]) =>
    html('div', {}, html('dt', {}, term), html('dd', {}, text))));
}

/**
 * A heading that starts with '>' sets its column to the right. Blank columns are left out.
 * @template T
 * @param {T[]} records @param {Record<string, (record: T) => Child>} columns
 * @param {(record: T) => boolean} isChosen
 */
export function table(records, columns, isChosen = () => false) {
  const shown = Object.entries(columns)
    .map(([heading, cell]) => ({
      heading: heading.replace(/^>/, ''),
      style: { class: heading.startsWith('>') ? 'number' : '' },
      cells: records.map(cell),
    }))
    .filter(({ cells }) => cells.some(Boolean));
  const headings = shown.map(({ heading, style }) => html('th', style, heading));
  const rows = records.map((record, i) => html('tr', { class: isChosen(record) ? 'chosen' : '' },
    ...shown.map(({ cells, style }) => html('td', style, cells[i]))));
  return html('table', {}, html('thead', {}, html('tr', {}, ...headings)), html('tbody', {}, ...rows));
}
