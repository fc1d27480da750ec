/* Turns the chosen regions into named arrays. */
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/value.h"
#include "reader/view.h"
#include "tools/export/export.h"

typedef struct {
    exporting *export;
    array_fn *visit;
    void *context;
} visiting;

int export_tick(exporting *export, uint64_t done, uint64_t total)
{
    progress_update(&export->meter, "exporting", done, total);
    return output_check_signals();
}

/* A name of dots would climb out of an unpacked archive, and numpy.load takes the key "a.npy" for
 * the array "a". */
static bool needs_escape(const char *name, const char *at)
{
    if (*at == '.')
        return !name[strspn(name, ".")] || strcmp(at, ".npy") == 0;
    return strchr("%/\\", *at);
}

/* Escapes as in a URL, so that different names give different keys. nullptr for lack of memory. */
static char *make_key(const char *name, int rank)
{
    size_t length = strlen(name);
    char *key = malloc(3 * length + sizeof "/rank2147483647"), *end = key;
    for (size_t at = 0, size; key && at < length; at += size ? size : 1) {
        size = needs_escape(name, name + at) ? 0 : ckpt__printable(name + at, length - at);
        end = size ? mempcpy(end, name + at, size)
                   : end + sprintf(end, "%%%02X", (unsigned char)name[at]);
    }
    if (key && rank >= 0)
        sprintf(end, "/rank%d", rank);
    else if (key)
        *end = '\0';
    return key;
}

static int visit_values(const visiting *self, array *source, const ckpt_type *type,
                        const void *values, uint64_t count)
{
    source->type = type;
    source->element_size = ckpt_type_size(type);
    source->count = count;
    source->shape = &source->count;
    source->values = values;
    return self->visit(self->context, source);
}

static int visit_text(const visiting *self, array *source, const ckpt_buffer *buffer)
{
    char *text = nullptr;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return ckpt__no_memory();
    int rc = ckpt_buffer_print(stream, nullptr, buffer);
    if ((fclose(stream) != 0 || !text) && rc == CKPT_OK)
        rc = ckpt__no_memory();
    if (rc == CKPT_OK)
        rc = visit_values(self, source, CKPT_CHAR, text, size);
    free(text);
    return rc;
}

static int visit_buffer(const visiting *self, array *source)
{
    ckpt_buffer *buffer;
    ckpt__item item = {};
    int rc = ckpt_view_buffer(source->found->view, &buffer);
    if (rc < 0)
        return rc;
    bool one = ckpt_buffer_unread(buffer) && ckpt__take_item(buffer, &item) == CKPT_OK;
    if (one && !ckpt_buffer_unread(buffer) && ckpt__type_is_flat(item.element))
        rc = visit_values(self, source, item.element, item.payload.bytes + item.payload.position,
                          item.count);
    else
        rc = visit_text(self, source, buffer);
    ckpt_type_release(one ? item.element : nullptr);
    ckpt_buffer_free(buffer);
    return rc;
}

static int visit_pick(const visiting *self, const pick *found, const char *text, int rank)
{
    char *key = make_key(text, rank);
    array source = {
        self->export, found,        key,          found->info.type, found->info.element_size,
        found->ndims, found->shape, found->count, found->info.order};
    int rc = !key                 ? ckpt__no_memory()
             : found->info.buffer ? visit_buffer(self, &source)
                                  : self->visit(self->context, &source);
    free(key);
    return rc;
}

static int visit_ranks(const visiting *self, const pick *all, const char *text)
{
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < all->info.rank_count; i++) {
        pick found;
        int rank = (int)all->info.ranks[i];
        if ((rc = pick_open(self->export->snapshot, text, nullptr, rank, &found)) == CKPT_OK)
            rc = visit_pick(self, &found, text, rank);
        pick_close(&found);
    }
    return rc;
}

static int visit_region(const visiting *self, const char *text)
{
    pick found;
    int rc = pick_open(self->export->snapshot, text, nullptr, self->export->rank, &found);
    if (rc == CKPT_OK && found.info.per_rank)
        rc =
            self->export->one_array ? pick_check_readable(&found) : visit_ranks(self, &found, text);
    else if (rc == CKPT_OK)
        rc = visit_pick(self, &found, text, CKPT_ALL_RANKS);
    pick_close(&found);
    return rc;
}

static bool is_repeat(const exporting *export, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(export->regions[i], export->regions[index]) == 0)
            return true;
    return false;
}

int export_arrays(exporting *export, array_fn *visit, void *context)
{
    visiting self = {export, visit, context};
    char **names = nullptr;
    int rc = export->region_count ? CKPT_OK
                                  : ckpt_snapshot_regions(export->snapshot, export->rank, &names);
    for (size_t i = 0; rc == CKPT_OK && names && names[i]; i++)
        rc = visit_region(&self, names[i]);
    for (size_t i = 0; rc == CKPT_OK && i < export->region_count; i++)
        rc = is_repeat(export, i) ? CKPT_OK : visit_region(&self, export->regions[i]);
    ckpt_names_free(names);
    return rc;
}

int export_batches(const array *source, batch_fn *visit, void *context)
{
    if (!source->count || !source->element_size)
        return CKPT_OK;
    if (source->values)
        return visit(context, source->values, source->count, 0);
    ckpt_cursor *cursor;
    const void *elements;
    size_t count, size = source->element_size;
    bool gaps = false;
    int rc = ckpt_cursor_open(source->found->view, source->found->ranges, &cursor);
    for (uint64_t done = 0;
         rc >= 0 && (rc = ckpt_cursor_next(cursor, &elements, &count)) >= 0 && count;
         done += count) {
        gaps |= rc == CKPT_GAPS;
        if ((rc = export_tick(source->export, done * size, source->count * size)) == CKPT_OK)
            rc = visit(context, elements, count, done);
    }
    ckpt_cursor_close(cursor);
    if (rc == CKPT_OK && gaps)
        pick_warn_of_gaps(source->export->line, source->found->info.name);
    return rc;
}
