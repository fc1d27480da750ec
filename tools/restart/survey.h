/* What the store says about a job at one moment. A job that is not there yet has an empty one. */
#ifndef TOOLS_RESTART_SURVEY_H
#define TOOLS_RESTART_SURVEY_H

#include "store/owner.h"

typedef struct {
    store_job *job; /* nullptr: it is not there */
    store_catalog catalog;
    store_holder holder;
} survey;

/* Replaces what `seen` held. Clear it, after an error too. */
int survey_read(const char *store, const char *job, survey *seen);

/* Likewise, but quick: the catalog stays empty. */
int survey_read_holder(const char *store, const char *job, survey *seen);
void survey_clear(survey *seen);

/* nullptr if it has none that can be read. */
const store_snapshot *survey_newest(const survey *seen);

/* The value that the snapshot recorded for a variable, or nullptr. The caller frees it. */
char *recorded_variable(const store_snapshot *snapshot, const char *name);

#endif
