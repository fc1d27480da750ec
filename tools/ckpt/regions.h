/* A snapshot's regions: one rank's, or each summed up over the ranks that hold it. */
#ifndef TOOLS_CKPT_REGIONS_H
#define TOOLS_CKPT_REGIONS_H

#include <jansson.h>

#include <ckpt_reader.h>

int regions_print(ckpt_snapshot *snapshot, int rank);
int regions_json(ckpt_snapshot *snapshot, int rank, json_t **regions); /* nullptr: out of memory */

#endif
