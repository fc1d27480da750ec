/* A snapshot's regions, each summed up over the ranks that hold it. */
#ifndef TOOLS_CKPT_REGIONS_H
#define TOOLS_CKPT_REGIONS_H

#include <jansson.h>

#include "store/reader.h"

typedef struct {
    const ckpt__entry *entry; /* of the first rank that holds it */
    ckpt__layout *layout;     /* retained, for `entry` */
    uint32_t ranks;
    uint64_t count, bytes;
    bool mixed; /* its type differs between ranks */
    store_stats stats;
} region_summary;

typedef struct {
    region_summary *regions;
    size_t count, capacity;
} region_list;

/* Over `count` ranks from `first`. Clear the list, after an error too. */
int regions_read(store_reader *reader, uint32_t first, uint32_t count, region_list *list);
void regions_clear(region_list *list);

int regions_print(const region_list *list);
json_t *regions_json(const region_list *list); /* NULL: out of memory */

#endif
