// What is being looked at. All of it stands after the address's '#', so any view is a link.

import { keepToken, query } from './api.js';

/** @typedef {import('./types.js').Parameters} Parameters */

/** What a change to the name on the left makes meaningless. */
const DEPENDENT = Object.entries({
  job: ['seq', 'base', 'region'],
  region: ['rank', 'field', 'tab'],
  field: ['slice'],
  rank: ['slice'],
  slice: ['row', 'column', 'fine', 'at'],
});

/** @returns {Record<string, string | undefined>} */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Parameters} changes */
export function linkTo(changes) {
  const now = place();
  const stale = new Set(Object.keys(changes).filter((name) => String(changes[name]) !== now[name]));
  if (['job', 'region', 'field', 'base'].some((name) => stale.has(name))) stale.add('scale');
  for (const [name, others] of DEPENDENT) {
    if (stale.has(name)) others.forEach((other) => stale.add(other));
  }
  stale.forEach((name) => delete now[name]);
  return `#${query({ ...now, ...changes })}`;
}

/** @param {Parameters} changes */
export function go(changes) {
  location.hash = linkTo(changes);
}

/**
 * For sliders, which would flood the Back button.
 * @param {Parameters} changes
 */
export function glide(changes) {
  location.replace(linkTo(changes));
}

/**
 * Spells out a default, with no event and nothing dropped.
 * @param {Parameters} changes
 */
export function settle(changes) {
  history.replaceState(null, '', `#${query({ ...place(), ...changes })}`);
}

/** Takes the token off the screen. */
export function takeToken() {
  const { token } = place();
  if (!token) return;
  keepToken(token);
  settle({ token: null });
}
