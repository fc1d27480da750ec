// Work that waits for the server.

import { Refusal } from './api.js';
import { $, fill } from './dom.js';

const NOTICE_MS = 8000;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Something that is loaded again only when its key changes, or the server was out of reach. A new
 * load cancels the one before, whose promise is then rejected with an aborted signal.
 * @template T
 */
export class Latest {
  constructor() {
    this.key = '';
    this.controller = new AbortController();
    /** @type {Promise<T> | null} */
    this.result = null;
  }

  /** @param {unknown} key @param {(signal: AbortSignal) => Promise<T>} load */
  get(key, load) {
    if (this.result && this.key === JSON.stringify(key)) return this.result;
    this.cancel();
    this.key = JSON.stringify(key);
    const result = load(this.controller.signal);
    result.catch((error) => {
      const passing = error instanceof Refusal && [0, 401].includes(error.status);
      if (passing && this.result === result) this.result = null;
    });
    this.result = result;
    return result;
  }

  cancel() {
    this.controller.abort();
    this.controller = new AbortController();
    this.result = null;
  }
}

/** One pass over the page. It is dropped at its next wait once a newer one has begun. */
export class Pass {
  constructor() {
    this.superseded = false;
  }

  /** @template T @param {Promise<T>} promise */
  async wait(promise) {
    const result = await promise;
    if (this.superseded) throw new Error('superseded');
    return result;
  }

  /**
   * Shows the work's error in the element `problemId`, or clears that. Returns whether it failed.
   * @param {string} problemId
   * @param {() => Promise<string | null | void>} work may return a warning
   */
  async attempt(problemId, work) {
    try {
      fill(problemId, (await work()) || '');
      return false;
    } catch (error) {
      if (!this.superseded) fill(problemId, messageOf(error));
      return !this.superseded;
    }
  }
}

/** @param {string} text */
export function notify(text) {
  const node = document.createTextNode(text);
  $('notice').replaceChildren(node);
  setTimeout(() => node.remove(), NOTICE_MS);
}

/**
 * Gives a button its work, whose result or error is announced. Then the page is brought up to
 * date.
 * @param {string} id @param {() => Promise<string | void>} work
 */
export function onPress(id, work) {
  const pressed = $(id);
  pressed.onclick = async () => {
    if (pressed.hasAttribute('aria-disabled')) return;
    pressed.setAttribute('aria-disabled', 'true');
    const outcome = await work().catch(messageOf);
    pressed.removeAttribute('aria-disabled');
    if (outcome) notify(outcome);
    dispatchEvent(new Event('stale'));
  };
}
