// Talks to the server. The token is kept in storage that belongs to this origin, port included.

/** @typedef {import('./types.js').Parameters} Parameters */

export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const token = () => localStorage.getItem('token') || '';

/** @param {string} text a token, or an address with one */
export function keepToken(text) {
  const found = /(?:^|token=)([0-9a-f]+)(?:&|$)/.exec(text.trim());
  localStorage.setItem('token', found ? found[1] : '');
}

/**
 * Leaves out what is blank.
 * @param {Parameters} parameters
 */
export function query(parameters) {
  return Object.entries(parameters)
    .filter(([, value]) => value || value === 0)
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`)
    .join('&');
}

/** @param {string} name @param {Parameters} parameters @param {RequestInit} options */
async function call(name, parameters, options) {
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(`api/${name}?${query(parameters)}`, { ...options, headers }).catch(() => {
    throw new Refusal('ckpt browse does not answer. Is it still running, and the tunnel too?', 0);
  });
  if (!response.ok) throw new Refusal((await response.json()).error, response.status);
  return response;
}

/**
 * Integers that a double would round become strings.
 * @param {string} text
 */
function parseExactly(text) {
  return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (word) =>
    (/^-?\d+$/.test(word) && !Number.isSafeInteger(Number(word)) ? `"${word}"` : word)));
}

/**
 * @param {string} name @param {Parameters} parameters @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function get(name, parameters, signal) {
  return parseExactly(await (await call(name, parameters, { signal })).text());
}

/** @param {string} name @param {Parameters} parameters */
export async function post(name, parameters) {
  return (await call(name, parameters, { method: 'POST' })).text();
}

/**
 * @param {Parameters} parameters @param {AbortSignal} signal
 * @returns {Promise<import('./types.js').Picture>}
 */
export async function getPicture(parameters, signal) {
  const response = await call('picture', parameters, { signal });
  const about = JSON.parse(response.headers.get('Ckpt-Picture') || '');
  return { ...about, values: new Float64Array(await response.arrayBuffer()) };
}

/**
 * A form lets the browser stream to disk. It would show a refusal in place of the page, so a trial
 * comes first.
 * @param {Parameters} parameters
 */
export async function download(parameters) {
  const trial = new AbortController();
  await call('download', parameters, { signal: trial.signal });
  trial.abort();
  const form = Object.assign(document.createElement('form'), {
    method: 'post', action: `api/download?${query(parameters)}`, hidden: true,
  });
  form.append(Object.assign(document.createElement('input'), { name: 'token', value: token() }));
  document.body.append(form);
  form.submit();
  form.remove();
}
