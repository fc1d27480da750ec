#include "libckpt/state/catalog.h"

#include "libckpt/state/region.h"

static void clear(ckpt__catalog *catalog)
{
    ckpt__names_clear(&catalog->entries, NULL);
    ckpt__layout_release(catalog->layout);
    catalog->layout = NULL;
}

void ckpt__catalogs_clear(ckpt__catalogs *catalogs)
{
    clear(&catalogs->first);
    clear(&catalogs->own);
    clear(&catalogs->other);
}

static int load(ckpt__catalog *catalog, ckpt__source *source, uint32_t rank)
{
    ckpt__layout *layout;
    clear(catalog);
    int rc = source->layout(source, rank, &layout);
    if (rc < 0)
        return rc;
    *catalog = (ckpt__catalog){.seq = source->seq, .rank = rank, .layout = layout};
    for (size_t i = 0; rc == CKPT_OK && i < layout->count; i++)
        rc = ckpt__names_put(&catalog->entries, layout->entries[i].name, &layout->entries[i]);
    if (rc < 0)
        clear(catalog);
    return rc;
}

uint32_t ckpt__own_rank(const ckpt__state *state, const ckpt__source *source)
{
    return state->hooks.rank < source->ranks ? state->hooks.rank : 0;
}

int ckpt__catalog_get(ckpt__state *state, ckpt__source *source, uint32_t rank,
                      const ckpt__catalog **catalog)
{
    ckpt__catalog *slot = &state->catalogs.other;
    if (rank == 0)
        slot = &state->catalogs.first;
    else if (rank == state->hooks.rank)
        slot = &state->catalogs.own;
    *catalog = slot;
    bool loaded = slot->layout && slot->seq == source->seq && slot->rank == rank;
    return loaded ? CKPT_OK : load(slot, source, rank);
}

int ckpt__catalog_find(ckpt__state *state, ckpt__source *source, uint32_t *rank, const char *name,
                       const ckpt__entry **entry)
{
    const ckpt__catalog *catalog;
    int rc = ckpt__catalog_get(state, source, *rank, &catalog);
    *entry = rc < 0 ? NULL : ckpt__names_find(&catalog->entries, name);
    if (!*entry || (*entry)->spread != CKPT__SHARED || *rank == 0)
        return rc;
    *rank = 0;
    return ckpt__catalog_find(state, source, rank, name, entry);
}
