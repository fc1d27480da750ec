/* Assembles this rank's block of a global array from the blocks that the saved ranks held. */
#ifndef CKPT_STATE_BLOCK_H
#define CKPT_STATE_BLOCK_H

#include "libckpt/state/transfer.h"

/* Sets the region's origin to the pieces that cover it, if any rank holds its name. */
int ckpt__block_match(ckpt__state *state, ckpt__source *source, ckpt__region *region);

int ckpt__block_request(ckpt__transfer *transfer, const ckpt__region *region);

void ckpt__pieces_free(struct ckpt__piece *pieces, size_t count);

#endif
