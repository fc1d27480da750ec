#include "ckptd/registry/record.h"

#include <stdlib.h>

/* The rate looks back once to twice as far, and at least one step. */
static constexpr double RATE_SECONDS = 10;

/* Snapshots are only removed or added at the end, and no number comes twice. */
static bool is_current(const job_record *record, const store_catalog *catalog)
{
    size_t count = catalog->count;
    return record->count == count &&
           (!count || record->snapshots[count - 1].seq == catalog->snapshots[count - 1].info.seq);
}

void record_catalog(job_record *record, const store_catalog *catalog)
{
    if (is_current(record, catalog))
        return;
    snapshot_note *notes = realloc(record->snapshots, (catalog->count + 1) * sizeof *notes);
    if (!notes)
        return;
    record->snapshots = notes;
    record->count = catalog->count;
    for (size_t i = 0; i < catalog->count; i++) {
        const store_info *info = &catalog->snapshots[i].info;
        notes[i] = (snapshot_note){.seq = info->seq,
                                   .session = info->session,
                                   .bytes = info->bytes,
                                   .stored_bytes = info->stored_bytes,
                                   .step = info->step,
                                   .time = info->time,
                                   .stall = info->stall,
                                   .duration = info->duration,
                                   .readable = catalog->snapshots[i].status == CKPT_OK};
    }
}

const snapshot_note *record_find(const job_record *record, uint64_t seq)
{
    for (size_t i = record->count; i--;)
        if (record->snapshots[i].seq == seq && record->snapshots[i].readable)
            return &record->snapshots[i];
    return nullptr;
}

void record_steps(job_record *record, double now, double wall, uint64_t steps)
{
    if (!record->running) {
        record->running = true;
        record->since = now;
        record->since_wall = wall;
        record->older = record->newer = (step_sample){now, steps};
    } else if (steps > record->newer.steps && now - record->newer.time >= RATE_SECONDS) {
        record->older = record->newer;
        record->newer = (step_sample){now, steps};
    }
}

double record_step_rate(const job_record *record, double now, uint64_t steps)
{
    if (!record->running || steps <= record->older.steps || now <= record->older.time)
        return 0;
    return (double)(steps - record->older.steps) / (now - record->older.time);
}
