#include "ckptd/owner/agreement.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

enum { POLLS_MAX = 4 * CKPT__OPEN_CAPTURES_MAX }; /* as many saves as a host keeps open */

/* What the first rank to name a region said of it. */
typedef struct {
    char *region;
    uint64_t digest;
    uint32_t rank;
} claim;

typedef struct shared_poll {
    LIST_ENTRY(shared_poll) link;
    ckpt__key key;
    void *claims;
    const claim *disputed;
    uint32_t dissenter;
} shared_poll;

static int by_region(const void *a, const void *b)
{
    return strcmp(((const claim *)a)->region, ((const claim *)b)->region);
}

static void free_claim(void *c)
{
    free(((claim *)c)->region);
    free(c);
}

static shared_poll *find_poll(const agreement *a, ckpt__key key)
{
    shared_poll *poll = LIST_FIRST(&a->polls);
    while (poll && ckpt__key_compare(poll->key, key) != 0)
        poll = LIST_NEXT(poll, link);
    return poll;
}

static int add_claim(shared_poll *poll, const ckpt__vote *vote)
{
    claim *said = calloc(1, sizeof *said), **first = nullptr;
    if (!said)
        return ckpt__no_memory();
    said->rank = vote->rank;
    int rc = ckpt_unpack_exact(vote->shared, &said->region, 1, CKPT_STRING);
    if (rc == CKPT_OK &&
        (rc = ckpt_unpack_exact(vote->shared, &said->digest, 1, CKPT_UINT64)) == CKPT_OK &&
        !said->region)
        rc = ckpt__fail(CKPT_EINVAL, "a shared region has no name");
    if (rc == CKPT_OK && !(first = tsearch(said, &poll->claims, by_region)))
        rc = ckpt__no_memory();
    if (first && (*first)->digest != said->digest) {
        poll->disputed = *first;
        poll->dissenter = said->rank;
    }
    if (!first || *first != said)
        free_claim(said);
    return rc;
}

int agreement_add(agreement *a, const ckpt__vote *vote)
{
    shared_poll *poll = find_poll(a, vote->key);
    if (!poll) {
        if (a->count == POLLS_MAX)
            return ckpt__fail(CKPT_ELIMIT, "too many saves are open");
        if (!(poll = calloc(1, sizeof *poll)))
            return ckpt__no_memory();
        poll->key = vote->key;
        LIST_INSERT_HEAD(&a->polls, poll, link);
        a->count++;
    }
    int rc = CKPT_OK;
    while (rc == CKPT_OK && !poll->disputed && ckpt_buffer_unread(vote->shared) > 0)
        rc = add_claim(poll, vote);
    return rc;
}

int agreement_check(const agreement *a, ckpt__key key)
{
    const shared_poll *poll = find_poll(a, key);
    if (!poll || !poll->disputed)
        return CKPT_OK;
    uint32_t one = poll->disputed->rank, other = poll->dissenter;
    return ckpt__fail(
        CKPT_ERANK,
        "region \"%s\" is CKPT_SHARED, but ranks %u and %u hold different bytes, and a "
        "resume would give both those of rank 0. Make them equal, drop the flag, or "
        "protect it on rank 0 alone",
        poll->disputed->region, one < other ? one : other, one < other ? other : one);
}

void agreement_forget(agreement *a, ckpt__key through)
{
    for (shared_poll *poll = LIST_FIRST(&a->polls), *next; poll; poll = next) {
        next = LIST_NEXT(poll, link);
        if (ckpt__key_compare(poll->key, through) > 0)
            continue;
        LIST_REMOVE(poll, link);
        a->count--;
        tdestroy(poll->claims, free_claim);
        free(poll);
    }
}
