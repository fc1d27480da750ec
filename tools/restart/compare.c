#include "tools/restart/compare.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"
#include "libckpt/data/type.h"
#include "store/reader.h"

enum { EXPECTED, FOUND, SIDES };
static constexpr size_t DETAIL_TEXT = 256;

typedef struct {
    store_reader *readers[SIDES];
    ckpt__layout *layouts[SIDES];
    unsigned char *slabs[SIDES];
    uint32_t rank;
    json_t *differences;
} comparison;

static int note(const comparison *self, const char *name, const char *detail)
{
    const store_info *info = store_reader_info(self->readers[FOUND]);
    char rank[32] = "";
    if (info->ranks > 1)
        snprintf(rank, sizeof rank, "on rank %u, ", self->rank);
    json_t *entry = json_pack("{sI ss+}", "step", (json_int_t)info->step, "detail", rank, detail);
    return json_object_set_new_nocheck(self->differences, name, entry) < 0 ? ckpt__no_memory()
                                                                           : CKPT_OK;
}

/* `at` is the first byte that differs, within slabs that start at byte `start` of the region. */
static int note_bytes(const comparison *self, const ckpt__entry *entry, uint64_t start, size_t at)
{
    char detail[DETAIL_TEXT], expected[CKPT__SCALAR_TEXT], found[CKPT__SCALAR_TEXT];
    ckpt__form form = ckpt__type_form(entry->type);
    if (entry->kind != CKPT__ARRAY)
        snprintf(detail, sizeof detail, "from byte %" PRIu64 " on", start + at);
    else if (form.kind == CKPT__CLASS_STRUCT)
        snprintf(detail, sizeof detail, "from element %" PRIu64 " on", (start + at) / form.width);
    else {
        at -= at % form.width;
        snprintf(detail, sizeof detail, "element %" PRIu64 " is %s, not %s",
                 (start + at) / form.width,
                 ckpt__scalar_text(form.element, self->slabs[FOUND] + at, found),
                 ckpt__scalar_text(form.element, self->slabs[EXPECTED] + at, expected));
    }
    return note(self, entry->name, detail);
}

static int compare_bytes(const comparison *self, const ckpt__entry *const entries[SIDES])
{
    uint64_t total = entries[FOUND]->bytes;
    for (uint64_t start = 0; start < total; start += CKPT__SLAB) {
        size_t bytes = total - start < CKPT__SLAB ? (size_t)(total - start) : CKPT__SLAB;
        for (int side = 0; side < SIDES; side++) {
            int rc = store_reader_read(self->readers[side], self->rank,
                                       entries[side]->offset + start, bytes, self->slabs[side]);
            if (rc < 0)
                return rc;
        }
        if (memcmp(self->slabs[EXPECTED], self->slabs[FOUND], bytes) == 0)
            continue;
        size_t at = 0;
        while (self->slabs[EXPECTED][at] == self->slabs[FOUND][at])
            at++;
        return note_bytes(self, entries[FOUND], start, at);
    }
    return CKPT_OK;
}

static int compare_entries(const comparison *self, const ckpt__entry *expected,
                           const ckpt__entry *found)
{
    char detail[DETAIL_TEXT];
    const char *name = expected ? expected->name : found->name;
    if (json_object_get(self->differences, name))
        return CKPT_OK;
    if (!expected || !found)
        return note(self, name, found ? "it should not be there" : "it is missing");
    if (expected->bytes == found->bytes)
        return compare_bytes(self, (const ckpt__entry *[]){expected, found});
    snprintf(detail, sizeof detail, "it has %" PRIu64 " bytes, not %" PRIu64, found->bytes,
             expected->bytes);
    return note(self, name, detail);
}

/* The two may hold their regions in different orders. */
static int compare_layouts(const comparison *self)
{
    const ckpt__layout *expected = self->layouts[EXPECTED], *found = self->layouts[FOUND];
    json_t *unmatched = json_object(), *index;
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < found->count; i++)
        if (json_object_set_new_nocheck(unmatched, found->entries[i].name,
                                        json_integer((json_int_t)i)) < 0)
            rc = ckpt__no_memory();
    for (size_t i = 0; rc == CKPT_OK && i < expected->count; i++) {
        const ckpt__entry *entry = &expected->entries[i];
        index = json_object_get(unmatched, entry->name);
        rc = compare_entries(self, entry,
                             index ? &found->entries[json_integer_value(index)] : nullptr);
        json_object_del(unmatched, entry->name);
    }
    for (size_t i = 0; rc == CKPT_OK && i < found->count; i++)
        if (json_object_get(unmatched, found->entries[i].name))
            rc = compare_entries(self, nullptr, &found->entries[i]);
    json_decref(unmatched);
    return rc;
}

static int compare_rank(comparison *self)
{
    int rc = CKPT_OK;
    for (int side = 0; rc == CKPT_OK && side < SIDES; side++)
        rc = store_reader_layout(self->readers[side], self->rank, &self->layouts[side]);
    if (rc == CKPT_OK)
        rc = compare_layouts(self);
    for (int side = 0; side < SIDES; side++) {
        ckpt__layout_release(self->layouts[side]);
        self->layouts[side] = nullptr;
    }
    return rc;
}

int compare_snapshots(const store_job *job, uint64_t expected, uint64_t found, json_t *differences)
{
    comparison self = {.differences = differences};
    int rc = CKPT_OK;
    for (int side = 0; rc == CKPT_OK && side < SIDES; side++)
        rc = (self.slabs[side] = malloc(CKPT__SLAB))
                 ? store_reader_open(job, side == FOUND ? found : expected, &self.readers[side])
                 : ckpt__no_memory();
    for (; rc == CKPT_OK && self.rank < store_reader_info(self.readers[FOUND])->ranks; self.rank++)
        rc = compare_rank(&self);
    for (int side = 0; side < SIDES; side++) {
        if (self.readers[side])
            store_reader_close(self.readers[side]);
        free(self.slabs[side]);
    }
    return rc;
}
