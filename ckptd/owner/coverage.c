#include "ckptd/owner/coverage.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

typedef struct array_tally {
    SLIST_ENTRY(array_tally) link;
    char *name;
    uint64_t held, cells;
} array_tally;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const array_tally *)a)->name, ((const array_tally *)b)->name);
}

static void free_tally(void *tally)
{
    free(((array_tally *)tally)->name);
    free(tally);
}

static int add_block(coverage *c, ckpt_buffer *blocks)
{
    array_tally *block = calloc(1, sizeof *block), **known = nullptr;
    if (!block)
        return ckpt__no_memory();
    uint64_t cells[2] = {};
    int rc = ckpt_unpack_exact(blocks, &block->name, 1, CKPT_STRING);
    if (rc == CKPT_OK)
        rc = ckpt_unpack_exact(blocks, cells, CKPT__COUNT(cells), CKPT_UINT64);
    if (rc == CKPT_OK && !block->name)
        rc = ckpt__fail(CKPT_EINVAL, "a block has no name");
    if (rc == CKPT_OK && !(known = tsearch(block, &c->by_name, by_name)))
        rc = ckpt__no_memory();
    if (known) {
        (*known)->held += cells[0];
        (*known)->cells = cells[1] > (*known)->cells ? cells[1] : (*known)->cells;
    }
    if (known && *known == block)
        SLIST_INSERT_HEAD(&c->arrays, block, link);
    else
        free_tally(block);
    return rc;
}

int coverage_add(coverage *c, ckpt_buffer *blocks)
{
    int rc = CKPT_OK;
    while (rc == CKPT_OK && ckpt_buffer_unread(blocks) > 0)
        rc = add_block(c, blocks);
    return rc;
}

int coverage_check(const coverage *c)
{
    for (const array_tally *a = SLIST_FIRST(&c->arrays); a; a = SLIST_NEXT(a, link))
        if (a->held < a->cells)
            return ckpt__fail(
                CKPT_EMISMATCH,
                "region \"%s\": the ranks' blocks leave a gap: they hold %" PRIu64
                " of the global array's %" PRIu64
                " cells. See to the remainder when dividing it, and give every block to ckpt_block",
                a->name, a->held, a->cells);
    return CKPT_OK;
}

void coverage_clear(coverage *c)
{
    tdestroy(c->by_name, free_tally);
    *c = (coverage){};
}
