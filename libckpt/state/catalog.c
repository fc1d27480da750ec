#include "libckpt/state/catalog.h"

#include <string.h>

#include "libckpt/state/region.h"

enum { SCANS_MAX = 16 }; /* so many cost about as much as the index */

static void clear(ckpt__catalog *catalog)
{
    ckpt__names_clear(&catalog->index, nullptr);
    ckpt__layout_release(catalog->layout);
    catalog->layout = nullptr;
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
    if (rc == CKPT_OK)
        *catalog = (ckpt__catalog){.seq = source->seq, .rank = rank, .layout = layout};
    return rc;
}

static int make_index(ckpt__catalog *catalog)
{
    const ckpt__layout *layout = catalog->layout;
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < layout->count; i++)
        rc = ckpt__names_put(&catalog->index, layout->entries[i].name, &layout->entries[i]);
    if (rc < 0)
        ckpt__names_clear(&catalog->index, nullptr);
    return rc;
}

static const ckpt__entry *scan(const ckpt__layout *layout, size_t from, size_t to, const char *name)
{
    for (size_t i = from; i < to && i < layout->count; i++)
        if (strcmp(layout->entries[i].name, name) == 0)
            return &layout->entries[i];
    return nullptr;
}

int ckpt__catalog_entry(ckpt__catalog *catalog, const char *name, const ckpt__entry **entry)
{
    const ckpt__layout *layout = catalog->layout;
    int rc = CKPT_OK;
    *entry = scan(layout, catalog->next, catalog->next + 1, name);
    if (!*entry && catalog->scans++ < SCANS_MAX)
        *entry = scan(layout, 0, layout->count, name);
    else if (!*entry && (catalog->index.count || (rc = make_index(catalog)) == CKPT_OK))
        *entry = ckpt__names_find(&catalog->index, name);
    if (*entry)
        catalog->next = (size_t)(*entry - layout->entries) + 1;
    return rc;
}

uint32_t ckpt__own_rank(const ckpt__state *state, const ckpt__source *source)
{
    return state->hooks.rank < source->ranks ? state->hooks.rank : 0;
}

int ckpt__catalog_get(ckpt__state *state, ckpt__source *source, uint32_t rank,
                      ckpt__catalog **catalog)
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
    ckpt__catalog *catalog;
    int rc = ckpt__catalog_get(state, source, *rank, &catalog);
    *entry = nullptr;
    if (rc == CKPT_OK)
        rc = ckpt__catalog_entry(catalog, name, entry);
    if (!*entry || (*entry)->spread != CKPT__SHARED || *rank == 0)
        return rc;
    *rank = 0;
    return ckpt__catalog_find(state, source, rank, name, entry);
}
