// Keeps the page in step with its address and with the store.

import { Refusal, get, keepToken, token } from './api.js';
import { $, control, fill } from './dom.js';
import { showHistory } from './history.js';
import { isLive, likeliest, showJob, showJobs } from './jobs.js';
import { linkTo, place, settle, takeToken } from './place.js';
import { showSnapshot } from './snapshot.js';
import { Latest, Pass, messageOf, onPress } from './tasks.js';

/** @typedef {import('./types.js').Job} Job */
/** @typedef {import('./types.js').Summary} Summary */

const REFRESH_MS = 1000;
/** A large or slow store is asked less often, so that it is left alone most of the time. */
const REST = 5;

/** @type {Latest<[{path: string}, Job[]]>} */
const store = new Latest();
/** @type {Latest<[Summary[], import('./types.js').Log]>} */
const records = new Latest();
/** @type {Latest<import('./types.js').Status | null>} */
const status = new Latest();
let edition = 0; // of what has been heard from the store
let current = new Pass();
let finished = Promise.resolve();

/** @param {'unlock' | 'no-jobs' | 'app'} chosen */
function showScreen(chosen) {
  for (const id of ['unlock', 'no-jobs', 'app']) $(id).hidden = id !== chosen;
  $('share').hidden = chosen !== 'app';
}

/**
 * An owner that is slow to answer holds up nothing else.
 * @param {Pass} pass @param {string} name @param {Job | undefined} job
 */
function showLiveState(pass, name, job) {
  const live = job && isLive(job);
  if (!live || $('job-name').textContent !== name) showJob(name, job, null);
  if (!live) return;
  const asked = status.get(name, (signal) => get('status', { job: name }, signal)).catch(() => null);
  asked.then((found) => {
    if (pass.superseded) return;
    status.cancel();
    showJob(name, job, found);
  });
}

/** @param {Pass} pass @param {string} job */
async function showRecords(pass, job) {
  const [snapshots, log] = await pass.wait(records.get([job, edition], (signal) =>
    Promise.all([get('snapshots', { job }, signal),
      get('events', { job }, signal).catch(() => ({ events: [], saves: [] }))])));
  const seq = Number(place().seq) || (snapshots.length ? snapshots[snapshots.length - 1].seq : 0);
  $('no-snapshots').hidden = snapshots.length > 0;
  $('snapshot').hidden = !snapshots.length;
  showHistory(snapshots, log, seq);
  if (snapshots.length) await pass.wait(showSnapshot(pass, job, snapshots, seq));
}

/** @param {Pass} pass */
async function showStore(pass) {
  const [{ path }, jobs] = await pass.wait(store.get(edition, (signal) =>
    Promise.all([get('store', {}, signal), get('jobs', {}, signal)])));
  fill('store', path);
  fill('trouble');
  showScreen(jobs.length ? 'app' : 'no-jobs');
  if (!jobs.length) return;
  const name = place().job || likeliest(jobs).name;
  const job = jobs.find((candidate) => candidate.name === name);
  settle({ job: name });
  showJobs(jobs, name);
  showLiveState(pass, name, job);
  if (await pass.attempt('job-problem', () => showRecords(pass, name).then(() => job && job.problem))) {
    for (const id of ['history', 'no-snapshots', 'snapshot', 'snapshot-list', 'event-list']) $(id).hidden = true;
  }
}

function update() {
  takeToken();
  current.superseded = true;
  const pass = new Pass();
  current = pass;
  finished = showStore(pass).catch((error) => {
    const locked = error instanceof Refusal && error.status === 401;
    if (pass.superseded) return;
    if (locked) showScreen('unlock');
    fill('trouble', locked ? '' : messageOf(error));
  });
}

function refresh() {
  edition += 1;
  update();
}

/** It waits for the page to be whole, or a job that saves often would never get its picture drawn. */
async function keepFresh() {
  for (let awaited = null; awaited !== finished;) {
    awaited = finished;
    await awaited;
  }
  const start = performance.now();
  if (!document.hidden) refresh();
  await Promise.allSettled([store.result]);
  await Promise.allSettled([records.result]);
  setTimeout(keepFresh, Math.max(REFRESH_MS, REST * (performance.now() - start)));
}

$('unlock').onsubmit = (event) => {
  event.preventDefault();
  keepToken(control('token').value);
  control('token').value = '';
  refresh();
};
onPress('share', async () => {
  await navigator.clipboard.writeText(new URL(linkTo({ token: token() }), location.href).href);
  return 'Copied. The link holds the token, so whoever has it can do all that this page can.';
});
addEventListener('hashchange', update);
addEventListener('resize', update);
addEventListener('stale', refresh);
update();
setTimeout(keepFresh, REFRESH_MS);
