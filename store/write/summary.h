/* What a finished part tells the owner. */
#ifndef STORE_WRITE_SUMMARY_H
#define STORE_WRITE_SUMMARY_H

#include "store/io/folder.h"

typedef struct {
    uint64_t identity;
    bool embedded;
    uint64_t bytes, stored_bytes, nans;
    unsigned char *ranks; /* as the table `parts` holds them */
    size_t rank_bytes;
    unsigned char *packs; /* as the table `part` holds them */
    size_t pack_bytes;
    uint64_t file_bytes; /* of the part's own file */
} store_summary;

int store_summary_pack(const store_summary *summary, ckpt_buffer *buffer);

/* Leaves `buffer` unread. The caller clears the summary, on an error too. */
int store_summary_unpack(const ckpt_buffer *buffer, store_summary *summary);
void store_summary_clear(store_summary *summary);

#endif
