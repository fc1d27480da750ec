#include "store/codec/plan.h"

#include "store/codec/stats.h"

#include <lz4.h>

enum {
    SPOTS = 16,
    SPOT_WORDS = 4,
    LEAD_WORDS = 3, /* two for a second difference, and one to compare it with */
    SAMPLES = SPOTS * SPOT_WORDS,
    ORDERS = 3,
    SMALLEST = 256,
    SHORT_ROW = 16, /* a last dimension up to this is taken for components, such as x, y and z */

    /* Of SAMPLES bytes of a plane, so many must repeat the one before. */
    QUICK_REPEATS = SAMPLES * 13 / 16,
    THOROUGH_REPEATS = SAMPLES / 16,

    TEXT_SAMPLES = 128,
    TEXT_DISTINCT = 72, /* random bytes show about 100 values */
    PROBE = 1024,
};

static int widest_leaf(void *context, const ckpt__leaf *leaf)
{
    size_t *width = context;
    *width = MAX(*width, leaf->form.width);
    return *width >= STORE_WIDTH_MAX;
}

static store_hint hint_for_struct(const ckpt__form *form)
{
    size_t width = 1;
    ckpt__type_leaves(form->element, widest_leaf, &width);
    width = MIN(width, STORE_WIDTH_MAX);
    store_hint hint = {{{width, 1}}, 1};
    while (form->width % width)
        width /= 2;
    if (form->width / width <= STORE_COLUMNS_LIMIT)
        hint.grids[hint.count++] = (store_grid){width, form->width / width};
    return hint;
}

static uint64_t row_length(const ckpt__entry *entry, const ckpt__form *form)
{
    if (form->count > 1 || entry->ndims < 2)
        return form->count;
    return entry->shape[entry->order == CKPT_ORDER_C ? entry->ndims - 1 : 0];
}

store_hint store_hint_for(const ckpt__entry *entry)
{
    ckpt__form form = store_form_of(entry);
    if (form.kind == CKPT__CLASS_BYTE || !form.width)
        return (store_hint){{{1, 1}, {8, 1}}, 2}; /* untyped bytes often hold numbers */
    if (form.kind == CKPT__CLASS_STRUCT)
        return hint_for_struct(&form);
    if (form.kind == CKPT__CLASS_COMPLEX)
        return (store_hint){{{form.width / 2, 2}}, 1};
    uint64_t row = row_length(entry, &form);
    return (store_hint){{{form.width, 1}, {form.width, row}}, row > 1 && row <= SHORT_ROW ? 2 : 1};
}

/* 1 in each byte that is 0 in `word`. */
static uint64_t zero_bytes(uint64_t word)
{
    const uint64_t low = 0x7f7f7f7f7f7f7f7fU;
    return ~(((word & low) + low) | word | low) >> 7;
}

static uint64_t zigzag(uint64_t step, size_t width)
{
    return step << 1 ^ (0 - (step >> (8 * width - 1) & 1));
}

/* Adds to one counter, a byte wide, for each plane of each order. Bytes beyond a word's width are
 * loaded with it, and their counters ignored. */
static void sample_spot(const unsigned char *data, store_grid grid, uint64_t repeats[ORDERS])
{
    uint64_t before[ORDERS] = {}, slope = 0;
    for (size_t i = 0; i < LEAD_WORDS + SPOT_WORDS; i++) {
        uint64_t word;
        memcpy(&word, data + i * grid.width * grid.columns, sizeof word);
        uint64_t step = word - before[0];
        uint64_t now[ORDERS] = {word, zigzag(step, grid.width), zigzag(step - slope, grid.width)};
        for (size_t order = 0; order < ORDERS; order++) {
            repeats[order] += i < LEAD_WORDS ? 0 : zero_bytes(now[order] ^ before[order]);
            before[order] = now[order];
        }
        slope = step;
    }
}

/* With fewer repeats than this, a plane stays raw. */
static size_t repeats_needed(store_grid grid, bool thorough)
{
    if (thorough)
        return THOROUGH_REPEATS;
    /* Columns differ, so their plane is part runs and part noise, and LZ4 is quick on both. */
    return grid.columns > 1 ? QUICK_REPEATS / 2 : QUICK_REPEATS;
}

static bool any_plane_has(const uint64_t repeats[ORDERS], size_t width, size_t count)
{
    uint64_t ones = 0x0101010101010101U >> 8 * (STORE_WIDTH_MAX - width);
    uint64_t lift = (0x80 - count) * ones;
    return ((repeats[0] + lift) | (repeats[1] + lift) | (repeats[2] + lift)) & ones << 7;
}

/* Gives up once no plane can reach what it needs, which for noise is soon. */
static bool sample(const unsigned char *data, size_t bytes, store_grid grid, size_t needed,
                   uint64_t repeats[ORDERS])
{
    size_t row = grid.width * grid.columns, rows = (bytes - sizeof(uint64_t)) / row;
    if (rows < LEAD_WORDS + SPOT_WORDS)
        return false;
    size_t starts = rows - (LEAD_WORDS + SPOT_WORDS);
    for (size_t spot = 0; spot < SPOTS; spot++) {
        size_t column = spot * grid.columns / SPOTS, left = SAMPLES - spot * SPOT_WORDS;
        if (left < needed && !any_plane_has(repeats, grid.width, needed - left))
            return false;
        sample_spot(data + starts * spot / (SPOTS - 1) * row + column * grid.width, grid, repeats);
    }
    return true;
}

/* Returns the likely saving, in eighths of a sample. */
static size_t choose_methods(uint64_t repeats, bool thorough, store_plan *plan)
{
    size_t saving = 0;
    for (size_t plane = 0; plane < plan->grid.width; plane++) {
        size_t count = repeats >> (8 * plane) & 0xff;
        if (count == SAMPLES)
            plan->methods[plane] = STORE_CONSTANT;
        else if (count >= repeats_needed(plan->grid, thorough))
            plan->methods[plane] = thorough ? STORE_ZSTD : STORE_LZ4;
        saving += plan->methods[plane] == STORE_RAW ? 0 : count;
    }
    return saving * STORE_WIDTH_MAX / MAX(plan->grid.width, 1);
}

static bool looks_like_text(const unsigned char *data, size_t bytes)
{
    unsigned char seen[256] = {}, distinct = 0;
    for (size_t spot = 0; spot < 8; spot++)
        for (size_t i = 0; i < TEXT_SAMPLES / 8; i++)
            seen[data[spot * (bytes / 8) + i]] = 1;
    for (size_t i = 0; i < sizeof seen; i++)
        distinct += seen[i];
    return distinct <= TEXT_DISTINCT;
}

/* LZ4 is quick only where it finds long matches. */
static bool is_repetitive(const unsigned char *data, size_t bytes)
{
    char packed[PROBE / 3];
    int size = (int)MIN(bytes, PROBE);
    return LZ4_compress_default((const char *)data, packed, size, size / 3) > 0;
}

bool store_plan_chunk(const unsigned char *data, size_t bytes, const store_hint *hint,
                      bool thorough, store_plan *plan)
{
    if (bytes < SMALLEST)
        return false;
    size_t best = SAMPLES / 2; /* a sixteenth of the chunk: less is not worth a decoder's time */
    bool found = false;
    for (size_t i = 0; i < hint->count; i++) {
        uint64_t repeats[ORDERS] = {};
        if (!sample(data, bytes, hint->grids[i], repeats_needed(hint->grids[i], thorough), repeats))
            continue;
        for (unsigned order = 0; order < ORDERS; order++) {
            store_plan candidate = {.grid = hint->grids[i], .order = order};
            size_t saving = choose_methods(repeats[order], thorough, &candidate);
            if (saving > best) {
                best = saving;
                *plan = candidate;
                found = true;
            }
        }
    }
    bool bytewise = hint->grids[0].width == 1;
    if ((found && (!bytewise || best > SAMPLES * 2)) || !looks_like_text(data, bytes))
        return found;
    if (!thorough && !is_repetitive(data, bytes))
        return found;
    *plan = (store_plan){.grid = {1, 1}, .methods = {thorough ? STORE_ZSTD : STORE_LZ4}};
    return true;
}
