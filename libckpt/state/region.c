/* The life of regions, and of the state that lists them. */
#include "libckpt/state/region.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/state/block.h"

int ckpt__state_new(const ckpt__state_hooks *hooks, ckpt__state **state)
{
    *state = calloc(1, sizeof **state);
    if (!*state)
        return ckpt__no_memory();
    (*state)->hooks = *hooks;
    for (size_t kind = 0; kind < CKPT__REGION_KINDS; kind++)
        TAILQ_INIT(&(*state)->kinds[kind]);
    return CKPT_OK;
}

void ckpt__state_free(ckpt__state *state)
{
    if (!state)
        return;
    for (ckpt__region *region = state->first, *next; region; region = next) {
        next = region->next;
        ckpt__region_free(region);
    }
    ckpt__names_clear(&state->regions, nullptr);
    ckpt__names_clear(&state->ignored, free);
    ckpt__names_clear(&state->deferred, free);
    ckpt__catalogs_clear(&state->catalogs);
    ckpt__layout_release(state->layout);
    free(state->captured);
    free(state->watched);
    free(state);
}

bool ckpt__state_has_fixed(const ckpt__state *state)
{
    return !TAILQ_EMPTY(&state->kinds[CKPT_REGION_FIXED]);
}

int ckpt__state_of(ckpt_job *job, ckpt__state **state)
{
    if (!job)
        return ckpt__fail(CKPT_EINVAL, "the job is NULL; check the result of ckpt_open");
    *state = ((ckpt__job_head *)job)->state;
    return CKPT_OK;
}

int ckpt__state_to_change(ckpt_job *job, ckpt__state **state)
{
    int rc = ckpt__state_of(job, state);
    if (rc == CKPT_OK && (*state)->locked)
        return ckpt__fail(CKPT_EORDER, "a save or load callback may not change the job's regions; "
                                       "do that in a hook of ckpt_on_capture, or after the resume");
    return rc;
}

int ckpt__check_region_name(const char *name)
{
    if (!name || !*name)
        return ckpt__fail(CKPT_EINVAL, "a region needs a name");
    for (size_t i = 0; name[i]; i++) {
        if (i == CKPT_REGION_NAME_MAX)
            return ckpt__fail(CKPT_ELIMIT, "the region name \"%.40s...\" is longer than %d bytes",
                              name, CKPT_REGION_NAME_MAX);
        if ((unsigned char)name[i] < ' ' || name[i] == 0x7f)
            return ckpt__fail(CKPT_EINVAL, "a region name has a control character after \"%.*s\"",
                              (int)i, name);
    }
    return CKPT_OK;
}

int ckpt__region_to_change(ckpt_job *job, const char *name, ckpt__state **state,
                           ckpt__region **region)
{
    int rc = ckpt__state_to_change(job, state);
    if (rc < 0 || (rc = ckpt__check_region_name(name)) < 0)
        return rc;
    *region = ckpt__names_find(&(*state)->regions, name);
    if (!*region || (*region)->deferred)
        return ckpt__fail(CKPT_ENOENT, "there is no region \"%s\"; protect it first", name);
    if ((*region)->steady) {
        (*region)->restless = true;
        (*state)->listed = false;
    }
    return CKPT_OK;
}

int ckpt__region_new(const char *name, ckpt__region *model, ckpt__region **region)
{
    size_t name_size = strlen(name) + 1;
    if (!(*region = malloc(sizeof **region + name_size))) {
        ckpt__file_free(model->file);
        ckpt__buffer_destroy(&model->packed);
        return ckpt__no_memory();
    }
    **region = *model;
    (*region)->entry.name = memcpy((*region)->name, name, name_size);
    ckpt_type_retain(model->entry.type);
    return CKPT_OK;
}

void ckpt__origin_clear(ckpt__origin *origin)
{
    ckpt_type_release(origin->view);
    ckpt__pieces_free(origin->pieces, origin->npieces);
    ckpt__buffer_destroy(&origin->loaded);
    *origin = (ckpt__origin){};
}

void ckpt__region_free(ckpt__region *region)
{
    ckpt__origin_clear(&region->origin);
    ckpt__buffer_destroy(&region->packed);
    ckpt__file_free(region->file);
    ckpt_type_release(region->interior);
    ckpt_type_release(region->entry.type);
    free(region->entry.shape);
    free(region);
}

static void unlink_and_free(ckpt__state *state, ckpt__region *region)
{
    *(region->previous ? &region->previous->next : &state->first) = region->next;
    *(region->next ? &region->next->previous : &state->last) = region->previous;
    TAILQ_REMOVE(&state->kinds[region->kind], region, of_kind);
    state->estimate -= region->estimate;
    state->listed = false;
    ckpt__region_free(region);
}

int ckpt__region_insert(ckpt__state *state, ckpt__region *region)
{
    ckpt__region *replaced = ckpt__names_find(&state->regions, region->entry.name);
    if (!replaced && state->regions.count == CKPT_REGIONS_MAX)
        return ckpt__fail(CKPT_ELIMIT,
                          "a rank may have at most %d regions; join small ones in an array, or "
                          "pack them in a callback",
                          CKPT_REGIONS_MAX);
    int rc = ckpt__names_put(&state->regions, region->entry.name, region);
    if (rc < 0)
        return rc;
    if (replaced)
        unlink_and_free(state, replaced);
    region->previous = state->last;
    *(state->last ? &state->last->next : &state->first) = region;
    state->last = region;
    TAILQ_INSERT_TAIL(&state->kinds[region->kind], region, of_kind);
    state->listed = false;
    ckpt__region_account(state, region);
    return CKPT_OK;
}

void ckpt__region_remove(ckpt__state *state, ckpt__region *region)
{
    ckpt__names_remove(&state->regions, region->entry.name);
    unlink_and_free(state, region);
}

bool ckpt__region_left_to_first(const ckpt__state *state, const ckpt__region *region)
{
    return (region->flags & CKPT_SHARED) && state->hooks.rank != 0;
}

static uint64_t estimate_of(const ckpt__region *region)
{
    if (region->kind == CKPT_REGION_FILE)
        return (uint64_t)region->file->seen.st_size;
    if (region->entry.kind == CKPT__ARRAY && !region->deferred)
        return (uint64_t)region->count * ckpt_type_size(region->entry.type);
    return region->packed.size + region->origin.bytes;
}

/* The job hears only when the state needs another slab, since regions may come by the thousand. */
void ckpt__region_account(ckpt__state *state, ckpt__region *region)
{
    state->estimate -= region->estimate;
    region->estimate = ckpt__region_left_to_first(state, region) ? 0 : estimate_of(region);
    state->estimate += region->estimate;
    uint64_t slabs = (state->estimate + CKPT__SLAB - 1) / CKPT__SLAB;
    if (slabs == (state->announced + CKPT__SLAB - 1) / CKPT__SLAB)
        return;
    state->announced = state->estimate;
    state->hooks.resized(state->hooks.job, state->estimate);
}

int ckpt__about(int rc, const char *name)
{
    return rc < 0 ? ckpt__context(rc, "region \"%s\"", name) : rc;
}

int ckpt__callback_result(int result, const char *which)
{
    if (result >= 0)
        return CKPT_OK;
    if (*ckpt_error())
        return ckpt__context(CKPT_ECALLBACK, "the %s failed", which);
    return ckpt__fail(CKPT_ECALLBACK, "the %s returned %d", which, result);
}

void ckpt__state_log(const ckpt__state *state, ckpt_log_level level, const char *format, ...)
{
    char line[CKPT__ERROR_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    state->hooks.log(state->hooks.job, level, line);
}
