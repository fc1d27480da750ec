// The shapes of the server's answers. docs/commands.md and docs/monitoring.md explain the fields.

/** @typedef {number | string} Exact A string where a double would round it, or for "inf". */

/**
 * @typedef {{seq: number, run: number, step: Exact, ranks: number, bytes: number | null,
 *   stored_bytes: number, nans: number, time: number, stall: number, duration: number, reason: string, label: string,
 *   pinned: boolean, damaged: boolean, suspect: boolean, first_nans: boolean, final: boolean,
 *   stop: boolean, nans_since: {seq: number, step: Exact} | null, problem: string | null
 *   }} Summary With null bytes, its header is unreadable.
 *
 * @typedef {{name: string, state: string, snapshots: number, damaged: number,
 *   newest: Summary | null, problem: string | null}} Job
 *
 * @typedef {{state: string, step: Exact | null, step_rate: number | null, ranks: number,
 *   risk_seconds: number, failed_saves: number, next_save: {seconds?: number, step?: Exact} | null
 *   }} Status
 *
 * @typedef {{event: string, time: number, host: string, seq: number | null, step: Exact | null,
 *   text: string, after: number}} JobEvent
 *
 * @typedef {Pick<Summary, 'seq' | 'step' | 'time' | 'bytes' | 'stored_bytes' | 'nans' | 'stall' | 'duration'>
 *   } Save What the log remembers of a snapshot.
 *
 * @typedef {{events: JobEvent[], saves: Save[]}} Log
 *
 * @typedef {{name: string, type: string, count: number, fields: Field[]}} Field
 *
 * @typedef {{name: string, kind: string, spread: string, type: string, fields: Field[],
 *   shape: number[], bytes: number, ranks: number, min: Exact | null, max: Exact | null,
 *   nans: number}} Region
 *
 * @typedef {Summary & {host: string, folder: string, command: string[], launcher: string[],
 *   regions: Region[]}} Snapshot
 *
 * @typedef {{name: string, rank: number | null, note?: string, count: number, elements: number,
 *   largest: Exact | null, largest_at: number[] | null}} Difference
 *
 * @typedef {{start: number, count: number, step: number, single: boolean}} Range
 *
 * @typedef {{content: 'text' | 'struct' | 'complex' | 'integer' | 'float' | 'double', type: string,
 *   shape: number[], order: 'C' | 'F', rank: number | null, ranges: Range[]}} View
 *
 * @typedef {{values: Float64Array, ranges: Range[], offset: string, gaps: boolean}} Picture
 *   Each value is to be added to the whole number `offset`.
 *
 * @typedef {Record<string, string | number | null | undefined>} Parameters
 */

export {};
