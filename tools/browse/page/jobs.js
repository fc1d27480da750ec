// The list of jobs, and the chosen one's live state.

import { post } from './api.js';
import { $, control, fill, fillTerms, html, mark } from './dom.js';
import { count, counted, duration, moment, rounded } from './format.js';
import { linkTo } from './place.js';
import { onPress } from './tasks.js';

/** @typedef {import('./types.js').Job} Job */
/** @typedef {import('./types.js').Status} Status */

/** @param {Job} job */
export const isLive = (job) => job.state === 'running' || job.state === 'held';

/** @param {Job} job */
function toneOf(job) {
  if (job.state === 'unreadable' || job.damaged || (job.newest && job.newest.nans)) return 'bad';
  return isLive(job) ? 'good' : '';
}

/** @param {Job} job */
function remarkOn({ damaged, newest, snapshots }) {
  if (damaged) return `${damaged} damaged`;
  return newest && newest.nans ? 'NaNs' : counted(snapshots, 'snapshot');
}

/**
 * What a visitor most likely came for: a live job, else the one that saved last.
 * @param {Job[]} jobs
 */
export function likeliest(jobs) {
  const saved = (/** @type {Job} */ job) => (job.newest ? job.newest.time : 0);
  return [...jobs].sort((a, b) => Number(isLive(b)) - Number(isLive(a)) || saved(b) - saved(a))[0];
}

/** @param {Job[]} jobs @param {string} chosen */
export function showJobs(jobs, chosen) {
  fill('jobs', ...jobs.map((job) => html('li', {},
    html('a', { href: linkTo({ job: job.name }), 'aria-current': job.name === chosen, 'data-key': job.name },
      html('strong', {}, job.name),
      html('small', { class: toneOf(job) }, `${job.state} · ${remarkOn(job)}`)))));
}

/** @param {Status['next_save']} next */
function nextSave(next) {
  if (!next) return '';
  if (typeof next.seconds === 'number') return `in ${duration(Math.ceil(next.seconds))}`;
  return next.step ? `step ${count(next.step)}` : '';
}

/** @param {Status} status */
const liveTerms = (status) => ({
  Step: status.step === null ? '' : count(status.step),
  'Steps a second': status.step_rate ? rounded(status.step_rate, 3) : '',
  Ranks: status.ranks > 1 ? count(status.ranks) : '',
  'Unsaved work': duration(Math.round(status.risk_seconds)),
  'Next save': nextSave(status.next_save),
  'Failed saves': status.failed_saves ? count(status.failed_saves) : '',
});

/** @param {string} name @param {Job | undefined} job @param {Status | null} status */
export function showJob(name, job, status) {
  const newest = job && job.newest;
  document.title = `${name} · ckpt`;
  fill('job-name', name);
  fill('job-state', status ? mark(status.state, status.state === 'failing' ? 'bad' : 'good') : mark(job ? job.state : ''));
  if (status) fillTerms('live', liveTerms(status));
  else fillTerms('live', newest ? { 'Last step': count(newest.step), 'Last save': moment(newest.time) } : {});
  control('checkpoint').disabled = !status;
  $('checkpoint').title = status ? '' : 'The job is not running';
  onPress('checkpoint', async () => `${name}@${JSON.parse(await post('checkpoint', { job: name })).seq} is durable.`);
}
