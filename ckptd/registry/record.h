/* What an owner remembers for those who ask how its job is doing. It needs neither the disk nor the
 * catalog to answer, so it also answers when the disk has stalled. */
#ifndef CKPTD_REGISTRY_RECORD_H
#define CKPTD_REGISTRY_RECORD_H

#include "store/job.h"

typedef struct {
    uint64_t seq, session, bytes, stored_bytes;
    int64_t step;
    double time, stall, duration;
    bool readable;
} snapshot_note;

typedef struct {
    double time;
    uint64_t steps;
} step_sample;

typedef struct {
    snapshot_note *snapshots; /* the catalog, as it last stood */
    size_t count;
    bool running;
    double since, since_wall;
    step_sample older, newer;
    uint64_t saves, failed_saves;
    double stalled;
    double answer_by; /* 0 unless the hosts have been asked for their usage */
    size_t usages_due;
} job_record;

void record_catalog(job_record *record, const store_catalog *catalog);
const snapshot_note *record_find(const job_record *record, uint64_t seq);

void record_steps(job_record *record, double now, double wall, uint64_t steps);
double record_step_rate(const job_record *record, double now, uint64_t steps);

#endif
