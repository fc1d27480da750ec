/* How a snapshot differs from the program, in words. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libckpt/state/region.h"

enum { VALUES_SHOWN = 8, VALUE_TEXT = 400 };

static void print_extents(FILE *stream, const ckpt__entry *entry, const uint64_t *extents)
{
    for (uint32_t i = 0; i < entry->ndims; i++)
        fprintf(stream, "%s%" PRIu64, i ? " x " : "", extents[i]);
    if (entry->ndims > 1 && entry->order == CKPT_ORDER_FORTRAN)
        fputs(" in Fortran order", stream);
}

static void print_entry(FILE *stream, const ckpt__entry *entry)
{
    static const char *const kinds[] = {
        [CKPT_REGION_MEMORY] = "",
        [CKPT_REGION_CALLBACKS] = "callbacks",
        [CKPT_REGION_FILE] = "a file",
        [CKPT_REGION_LOG] = "a log",
        [CKPT_REGION_FIXED] = "a fixed parameter of ",
    };
    char type[CKPT__TYPE_TEXT];
    ckpt_region_kind kind = ckpt__entry_kind(entry);
    fputs(kinds[kind], stream);
    if (entry->spread == CKPT__BLOCK) {
        fprintf(stream, "a block of a global array of %s, shaped ",
                ckpt__type_text(entry->type, type));
        print_extents(stream, entry, entry->global);
    } else if (kind == CKPT_REGION_MEMORY || kind == CKPT_REGION_FIXED) {
        fprintf(stream, "%" PRIu64 " x %s%s", entry->count, ckpt__type_text(entry->type, type),
                entry->ndims ? " shaped " : "");
        print_extents(stream, entry, entry->shape);
    }
}

char *ckpt__entry_text(const ckpt__entry *entry, char text[CKPT__ENTRY_TEXT])
{
    memset(text, 0, CKPT__ENTRY_TEXT);
    FILE *stream = fmemopen(text, CKPT__ENTRY_TEXT - 1, "w");
    if (stream) {
        print_entry(stream, entry);
        fclose(stream);
    }
    return text;
}

int ckpt__mismatch(const ckpt__region *region, const ckpt__entry *stored, const char *detail)
{
    char theirs[CKPT__ENTRY_TEXT], mine[CKPT__ENTRY_TEXT];
    return ckpt__fail(CKPT_EMISMATCH,
                      "the snapshot has %s, but the program has %s%s%s%s. Describe it as it is "
                      "stored, leave it unrestored with ckpt_ignore, or " CKPT__START_ANEW,
                      ckpt__entry_text(stored, theirs), ckpt__entry_text(&region->entry, mine),
                      detail ? " (" : "", detail ? detail : "", detail ? ")" : "");
}

/* On one line, and cut to fit. */
static char *values_text(const void *values, size_t count, const ckpt_type *type,
                         char text[VALUE_TEXT])
{
    char *printed = nullptr;
    size_t length = 0;
    const char *at = ckpt_format(&printed, nullptr, values, count, type) < 0 ? "?" : printed;
    for (; *at && length < VALUE_TEXT - sizeof "..."; at++) {
        if (*at != '\n') {
            text[length++] = *at;
            continue;
        }
        at += strspn(at + 1, " ");
        if (at[1])
            text[length++] = ' ';
    }
    snprintf(text + length, VALUE_TEXT - length, "%s", *at ? "..." : "");
    free(printed);
    return text;
}

typedef struct {
    const char *data;
    size_t count;
} values;

static int first_difference(values a, values b, const ckpt_type *type, size_t *index)
{
    size_t extent = ckpt_type_extent(type);
    for (*index = 0; *index < MIN(a.count, b.count); ++*index) {
        int order = 0;
        int rc = ckpt_compare(a.data + *index * extent, b.data + *index * extent, 1, type, &order);
        if (rc < 0 || order)
            return rc;
    }
    return CKPT_OK;
}

static char *text_from(values all, size_t from, size_t most, const ckpt_type *type,
                       char text[VALUE_TEXT])
{
    const char *data = from ? all.data + from * ckpt_type_extent(type) : all.data;
    return values_text(data, MIN(all.count - from, most), type, text);
}

/* Short arrays are shown whole, and long ones from where they part. */
static int compare_values(values stored, values mine, const ckpt_type *type)
{
    size_t index;
    int rc = first_difference(stored, mine, type, &index);
    if (rc < 0 || (index == stored.count && index == mine.count))
        return rc;
    size_t most = type == CKPT_CHAR ? VALUE_TEXT / 2 : VALUES_SHOWN;
    size_t from = index < most ? 0 : index;
    char theirs[VALUE_TEXT], ours[VALUE_TEXT], where[96] = "";
    if (MAX(stored.count, mine.count) > most)
        snprintf(where, sizeof where, "of %zu and %zu elements, from number %zu on, ", stored.count,
                 mine.count, from);
    return ckpt__fail(CKPT_EMISMATCH,
                      "%sthe snapshot has %s, but the program has %s. Run with the stored value, "
                      "choose another job name, or " CKPT__START_ANEW,
                      where, text_from(stored, from, most, type, theirs),
                      text_from(mine, from, most, type, ours));
}

int ckpt__compare_loaded(ckpt__region *region, const void *data, size_t count)
{
    void *stored;
    size_t stored_count;
    int rc = ckpt__unpack_new(&region->origin.loaded, &stored, &stored_count, region->entry.type);
    if (rc < 0)
        return rc;
    rc = compare_values((values){stored, stored_count}, (values){data, count}, region->entry.type);
    ckpt_release(stored, stored_count, region->entry.type);
    free(stored);
    return rc;
}
