/* The public calls that make, change and remove regions. */
#include <stdlib.h>
#include <string.h>

#include "libckpt/state/region.h"

static int refuse_after_resume(const ckpt__state *state, const char *call)
{
    if (state->resumed)
        return ckpt__fail(CKPT_EORDER, "call %s before ckpt_resume", call);
    return CKPT_OK;
}

static int check_new_name(ckpt_job *job, const char *name, ckpt__state **state)
{
    int rc = ckpt__state_to_change(job, state);
    if (rc < 0 || (rc = ckpt__check_region_name(name)) < 0)
        return rc;
    const ckpt__region *taken = ckpt__names_find(&(*state)->regions, name);
    if (taken && !taken->deferred)
        return ckpt__fail(CKPT_EINVAL,
                          "there is a region \"%s\" already; choose another name, move it with "
                          "ckpt_update, or call ckpt_unprotect first",
                          name);
    return CKPT_OK;
}

static int add(ckpt__state *state, const char *name, ckpt__region *model)
{
    ckpt__region *region;
    int rc = ckpt__region_new(name, model, &region);
    if (rc < 0)
        return rc;
    const ckpt__region *deferred = ckpt__names_find(&state->regions, name);
    if (region->kind == CKPT_REGION_MEMORY && !region->pointer)
        rc = ckpt__region_measure(region);
    if (rc == CKPT_OK && deferred && state->resumed)
        rc = ckpt__region_adopt(state, region, deferred);
    if (rc == CKPT_OK)
        rc = ckpt__region_insert(state, region);
    if (rc < 0)
        ckpt__region_free(region);
    return ckpt__about(rc, name);
}

static int add_memory(ckpt_job *job, const char *name, ckpt__region *model, const ckpt_type *type)
{
    ckpt__state *state;
    int rc = check_new_name(job, name, &state);
    if (rc < 0 || (rc = ckpt__about(ckpt__type_check(type), name)) < 0)
        return rc;
    model->kind = CKPT_REGION_MEMORY;
    model->entry.kind = ckpt__type_is_flat(type) ? CKPT__ARRAY : CKPT__BUFFER;
    model->entry.type = type;
    return add(state, name, model);
}

int ckpt_protect(ckpt_job *job, const char *name, void *data, size_t count, const ckpt_type *type)
{
    return add_memory(job, name, &(ckpt__region){.data = data, .count = count}, type);
}

int ckpt_protect_ref(ckpt_job *job, const char *name, void *address_of_pointer, size_t *count,
                     const ckpt_type *type)
{
    if (!address_of_pointer || !count)
        return ckpt__fail(CKPT_EINVAL,
                          "ckpt_protect_ref takes the addresses of a pointer and of a count");
    return add_memory(job, name, &(ckpt__region){.pointer = address_of_pointer, .counter = count},
                      type);
}

int ckpt_fixed(ckpt_job *job, const char *name, const void *value, size_t count,
               const ckpt_type *type)
{
    ckpt__state *state;
    int rc = check_new_name(job, name, &state);
    if (rc < 0 || (rc = refuse_after_resume(state, "ckpt_fixed")) < 0)
        return rc;
    ckpt__region model = {.kind = CKPT_REGION_FIXED,
                          .entry = {.kind = CKPT__FIXED, .type = type, .count = count}};
    if ((rc = ckpt_pack(&model.packed, value, count, type)) < 0) {
        ckpt__buffer_destroy(&model.packed);
        return ckpt__about(rc, name);
    }
    return add(state, name, &model);
}

int ckpt_protect_callbacks(ckpt_job *job, const char *name, ckpt_save_fn *save, ckpt_load_fn *load,
                           void *context)
{
    ckpt__state *state;
    int rc = check_new_name(job, name, &state);
    if (rc < 0)
        return rc;
    if (!save || !load)
        return ckpt__fail(CKPT_EINVAL, "region \"%s\" needs both a save and a load callback", name);
    return add(state, name,
               &(ckpt__region){.kind = CKPT_REGION_CALLBACKS,
                               .entry = {.kind = CKPT__BUFFER, .type = CKPT_BYTE},
                               .save = save,
                               .load = load,
                               .context = context});
}

static int add_file(ckpt_job *job, const char *name, const char *path, ckpt_region_kind kind,
                    ckpt__kind stored_as)
{
    ckpt__state *state;
    ckpt__region model = {.kind = kind, .entry = {.kind = stored_as, .type = CKPT_BYTE}};
    int rc = check_new_name(job, name, &state);
    if (rc < 0 || (rc = ckpt__about(ckpt__file_new(path, &model.file), name)) < 0)
        return rc;
    model.inherited = (uint64_t)model.file->seen.st_size;
    return add(state, name, &model);
}

int ckpt_protect_file(ckpt_job *job, const char *name, const char *path)
{
    return add_file(job, name, path, CKPT_REGION_FILE, CKPT__FILE);
}

int ckpt_protect_log(ckpt_job *job, const char *name, const char *path)
{
    return add_file(job, name, path, CKPT_REGION_LOG, CKPT__LOG);
}

int ckpt_update(ckpt_job *job, const char *name, void *data, size_t count)
{
    ckpt__state *state;
    ckpt__region *region;
    int rc = ckpt__region_to_change(job, name, &state, &region);
    if (rc < 0)
        return rc;
    if (region->kind != CKPT_REGION_MEMORY || region->pointer)
        return ckpt__fail(CKPT_EINVAL, "region \"%s\" was not made by ckpt_protect", name);
    if (data != region->data || count != region->count)
        region->since = 0;
    /* The shape may follow in the next call, so the save checks them together. */
    region->data = data;
    region->count = count;
    ckpt__region_account(state, region);
    return CKPT_OK;
}

int ckpt_unprotect(ckpt_job *job, const char *name)
{
    ckpt__state *state;
    ckpt__region *region = nullptr;
    int rc = ckpt__region_to_change(job, name, &state, &region);
    if (!region)
        return rc;
    ckpt__region_remove(state, region);
    return CKPT_OK;
}

static const char *flags_fault(const ckpt__region *region, unsigned flags)
{
    bool block = region->entry.spread == CKPT__BLOCK;
    if (flags & ~(unsigned)(CKPT_OPTIONAL | CKPT_SHARED | CKPT_UNCHANGED | CKPT_RESIZE))
        return "a flag is unknown";
    if (block && (flags & (CKPT_SHARED | CKPT_RESIZE)))
        return "a block takes neither CKPT_SHARED nor CKPT_RESIZE";
    if ((flags & CKPT_UNCHANGED) && region->kind == CKPT_REGION_LOG)
        return "a log cannot be CKPT_UNCHANGED";
    if ((flags & CKPT_RESIZE) && !region->pointer)
        return "CKPT_RESIZE needs a region of ckpt_protect_ref";
    if ((flags & CKPT_RESIZE) && ckpt_type_lower_bound(region->entry.type) != 0)
        return "CKPT_RESIZE needs a type whose lower bound is 0";
    return nullptr;
}

int ckpt_set_flags(ckpt_job *job, const char *name, unsigned flags)
{
    ckpt__state *state;
    ckpt__region *region;
    int rc = ckpt__region_to_change(job, name, &state, &region);
    if (rc < 0 || flags == region->flags)
        return rc;
    const char *fault = flags_fault(region, flags);
    if (fault)
        return ckpt__fail(CKPT_EINVAL, "region \"%s\": %s", name, fault);
    region->flags = flags;
    region->since = 0;
    if (region->entry.spread != CKPT__BLOCK)
        region->entry.spread = flags & CKPT_SHARED ? CKPT__SHARED : CKPT__PRIVATE;
    ckpt__region_account(state, region);
    return CKPT_OK;
}

int ckpt_changed(ckpt_job *job, const char *name)
{
    ckpt__state *state;
    ckpt__region *region;
    int rc = ckpt__region_to_change(job, name, &state, &region);
    if (rc == CKPT_OK)
        region->since = 0;
    return rc;
}

int ckpt_restored(ckpt_job *job, const char *name)
{
    ckpt__state *state;
    ckpt__region *region;
    int rc = ckpt__region_to_change(job, name, &state, &region);
    if (rc < 0)
        return rc;
    if (!state->resumed)
        return ckpt__fail(CKPT_EORDER, "call ckpt_restored after ckpt_resume");
    return region->restored ? CKPT_RESTORED : CKPT_FRESH;
}

int ckpt_on_capture(ckpt_job *job, ckpt_capture_fn *hook, void *context)
{
    ckpt__state *state;
    int rc = ckpt__state_of(job, &state);
    if (rc < 0)
        return rc;
    state->hook = hook;
    state->hook_context = context;
    return CKPT_OK;
}

static int note_name(ckpt__names *names, const char *name)
{
    int rc = ckpt__check_region_name(name);
    if (rc < 0 || ckpt__names_find(names, name))
        return rc;
    char *copy = strdup(name);
    rc = copy ? ckpt__names_put(names, copy, copy) : ckpt__no_memory();
    if (rc < 0)
        free(copy);
    return rc;
}

int ckpt_defer(ckpt_job *job, const char *name)
{
    ckpt__state *state;
    int rc = ckpt__state_to_change(job, &state);
    if (rc < 0 || (rc = refuse_after_resume(state, "ckpt_defer")) < 0)
        return rc;
    state->defer_all |= name == nullptr;
    return name ? note_name(&state->deferred, name) : CKPT_OK;
}

int ckpt_ignore(ckpt_job *job, const char *name)
{
    ckpt__state *state;
    int rc = ckpt__state_to_change(job, &state);
    if (rc < 0 || (rc = refuse_after_resume(state, "ckpt_ignore")) < 0)
        return rc;
    return note_name(&state->ignored, name);
}
