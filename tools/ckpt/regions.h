/* A snapshot's regions: one rank's, or each summed up over the ranks that hold it. */
#ifndef TOOLS_CKPT_REGIONS_H
#define TOOLS_CKPT_REGIONS_H

#include <jansson.h>

#include <ckpt_reader.h>

typedef struct {
    ckpt_snapshot *snapshot;
    int rank;
    bool scan; /* read structs of any size, for the ranges of their fields */
} regions_query;

int regions_print(const regions_query *query);
int regions_json(const regions_query *query, json_t **regions); /* nullptr: out of memory */

#endif
