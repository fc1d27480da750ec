// The chosen snapshot: the slider, its regions, and how it differs from another.

import { download, get, post } from './api.js';
import { $, control, fill, fillSelect, fillTerms, html, link, set, table } from './dom.js';
import { brief, count, size } from './format.js';
import { around, factsOf, marksOf } from './history.js';
import { glide, go, linkTo, place, settle } from './place.js';
import { showRegion } from './region.js';
import { Latest, messageOf, onPress } from './tasks.js';

/** @typedef {import('./types.js').Summary} Summary */
/** @typedef {import('./types.js').Region} Region */
/** @typedef {import('./types.js').Difference} Difference */

/** A longer table would slow every refresh. */
const MOST_ROWS = 1000;

/** @type {Latest<import('./types.js').Snapshot>} */
const details = new Latest();
/** @type {Latest<void>} */
const comparison = new Latest();

/** @param {Summary[]} snapshots @param {number} seq */
function showSlider(snapshots, seq) {
  const slider = set(control('slider'), { max: snapshots.length - 1, 'aria-valuetext': `snapshot ${seq}` });
  slider.value = String(snapshots.filter((snapshot) => snapshot.seq < seq).length);
  slider.disabled = snapshots.length < 2 && snapshots[0].seq === seq;
  slider.oninput = () => glide({ seq: snapshots[Number(slider.value)].seq });
  control('follow').checked = !place().seq;
  control('follow').onchange = () => go({ seq: control('follow').checked ? null : seq });
}

/**
 * Returns the number of the snapshot to compare with, or 0.
 * @param {Summary[]} snapshots @param {number} seq
 */
function showBase(snapshots, seq) {
  const { base = '' } = place();
  const others = new Set(around(snapshots, seq).reverse().map((snapshot) => String(snapshot.seq)));
  if (Number(base)) others.add(base);
  fillSelect('base', [['', 'nothing'], ['previous', 'the one before'],
    ...[...others].map((other) => /** @type {[string, string]} */ ([other, `@${other}`]))], base);
  control('base').onchange = () => go({ base: control('base').value });
  const before = snapshots.filter((snapshot) => snapshot.seq < seq).pop();
  return base === 'previous' ? (before || { seq }).seq : Number(base);
}

/** @param {string} snapshot @param {Summary | undefined} summary */
function showHeading(snapshot, summary) {
  const pinned = Boolean(summary && summary.pinned);
  fill('snapshot-name', snapshot);
  fill('snapshot-facts', ...(summary ? [...marksOf(summary), factsOf(summary)] : []));
  fill('pin', pinned ? 'Unpin' : 'Pin');
  control('pin').disabled = !summary;
  control('download-all').disabled = !summary || summary.bytes === null;
  onPress('pin', () => post(pinned ? 'unpin' : 'pin', { snapshot }));
  onPress('download-all', () => download({ snapshot, format: 'npz' }));
}

/** @param {Region[]} regions @param {Region | undefined} chosen */
function showRegions(regions, chosen) {
  const shape = (/** @type {Region} */ region) => (region.spread === 'private' && region.ranks > 1
    ? `${region.ranks} ranks` : region.shape.join('×'));
  const more = regions.length - MOST_ROWS;
  fill('regions', table(regions.slice(0, MOST_ROWS), {
    Region: ({ name }) => link(name, linkTo({ region: name })),
    '>NaNs': ({ nans }) => (nans ? html('span', { class: 'nan' }, count(nans)) : ''),
    Type: ({ type, fields }) => (fields.length ? html('span', { title: type }, 'struct') : type),
    '>Shape': shape,
    '>Size': ({ bytes }) => size(bytes),
    '>Min': ({ min }) => brief(min),
    '>Max': ({ max }) => brief(max),
  }, (region) => region === chosen),
  more > 0 ? html('p', { class: 'quiet' }, `And ${count(more)} more, which ckpt show lists.`) : '',
  regions.length ? '' : html('p', { class: 'empty' }, 'This snapshot holds no region.'));
}

/** @param {Difference[]} regions */
const differenceTable = (regions) => html('div', { class: 'scroll' }, table(regions.slice(0, MOST_ROWS), {
  Region: ({ name, rank }) => link(name, linkTo({ region: name, rank })),
  '>Rank': ({ rank }) => brief(rank),
  '>Differing': (region) => (region.note ? '' : `${count(region.count)} of ${count(region.elements)}`),
  '>Largest': ({ note, largest }) => (note ? '' : brief(largest)),
  At: (region) => (region.largest_at ? `[${region.largest_at.join(', ')}]` : ''),
  Note: ({ note = '' }) => note && html('span', { title: note }, note),
}));

/**
 * It may read both snapshots whole, so nothing waits for it.
 * @param {string} snapshot @param {string} base @param {AbortSignal} signal
 */
async function compare(snapshot, base, signal) {
  if (!base) return fill('differences');
  const show = (/** @type {HTMLElement} */ body) => fill('differences', html('h3', {}, `Changes since ${base}`), body);
  show(html('p', { class: 'quiet' }, 'Comparing…'));
  const body = await get('diff', { snapshot, base }, signal).then(
    ({ equal, regions }) => (equal ? html('p', { class: 'quiet' }, 'None: every bit is equal.') : differenceTable(regions)),
    (error) => html('p', { class: 'problem' }, messageOf(error)));
  return signal.aborted ? undefined : show(body);
}

/**
 * One with NaNs, else the largest array.
 * @param {Region[]} regions @returns {Region | undefined}
 */
const likeliest = (regions) => [...regions].sort((a, b) => Math.sign(b.nans) - Math.sign(a.nans) ||
  Number(b.kind === 'array') - Number(a.kind === 'array') || b.bytes - a.bytes)[0];

/** @param {string[]} words */
const commandLine = (words) => words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`)).join(' ');

/**
 * @param {import('./tasks.js').Pass} pass @param {string} snapshot @param {string} base
 * @param {Summary | undefined} summary
 */
async function showContents(pass, snapshot, base, summary) {
  const { regions, ...about } = await pass.wait(details.get([snapshot, summary], (signal) => get('snapshot', { snapshot }, signal)));
  const name = place().region || (likeliest(regions) || { name: '' }).name;
  const region = regions.find((candidate) => candidate.name === name);
  settle({ region: name });
  $('contents').hidden = false;
  $('region').hidden = !region;
  showRegions(regions, region);
  fillTerms('origin', {
    Command: commandLine(about.command),
    'Launched as': commandLine(about.launcher),
    Folder: about.folder,
    Host: about.host,
    Ranks: about.ranks > 1 ? count(about.ranks) : '',
    Reason: about.reason,
  });
  comparison.get([snapshot, base, about.time], (signal) => compare(snapshot, base, signal));
  if (region) await pass.wait(showRegion(pass, { snapshot, base, region, ranks: about.ranks, saved: about.time }));
  return name && !region ? `${snapshot} has no region “${name}”.` : about.problem;
}

/**
 * @param {import('./tasks.js').Pass} pass @param {string} job @param {Summary[]} snapshots
 * @param {number} seq
 */
export async function showSnapshot(pass, job, snapshots, seq) {
  const summary = snapshots.find((snapshot) => snapshot.seq === seq);
  const base = showBase(snapshots, seq);
  showSlider(snapshots, seq);
  showHeading(`${job}@${seq}`, summary);
  if (await pass.attempt('snapshot-problem', () => showContents(pass, `${job}@${seq}`, base ? `${job}@${base}` : '', summary))) {
    $('contents').hidden = true;
  }
}
