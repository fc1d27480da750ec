/* What people type: units, slices, triggers and retention. */
#include <math.h>

#include <ckpt_reader.h>

#include "ckptd/rules/retention.h"
#include "ckptd/rules/triggers.h"
#include "libckpt/data/job_name.h"
#include "libckpt/data/units.h"
#include "tests/fuzz/fuzz.h"

#define TEXTS(...)                 \
    .texts = (const char *const[]) \
    {                              \
        __VA_ARGS__, nullptr       \
    }

/* With no room to spare, so that a sanitizer sees a read past the end. */
static bool as_text(const uint8_t *bytes, size_t size, bool (*read)(const char *))
{
    char *text = strndup(size ? (const char *)bytes : "", size);
    bool accepted = read(text);
    REQUIRE(accepted || *ckpt_error());
    free(text);
    return accepted;
}

#define FROM_TEXT(name)                                         \
    static bool name##_bytes(const uint8_t *bytes, size_t size) \
    {                                                           \
        return as_text(bytes, size, name);                      \
    }

static bool read_units(const char *text)
{
    char shown[CKPT__UNIT_TEXT];
    double seconds;
    uint64_t number;
    sigset_t signals;
    bool duration = ckpt__parse_duration(text, &seconds) == CKPT_OK;
    REQUIRE(!duration ||
            (isfinite(seconds) && seconds >= 0 && *ckpt__format_duration(seconds, shown)));
    bool size = ckpt__parse_size(text, &number) == CKPT_OK;
    REQUIRE(!size || *ckpt__format_size(number, shown));
    bool listed = ckpt__parse_signals(text, &signals) == CKPT_OK;
    REQUIRE(!listed || !sigismember(&signals, SIGKILL));
    REQUIRE(ckpt__check_job_name(text) != CKPT_OK || (*text && *text != '.' && !strchr(text, '/')));
    return ckpt__parse_count(text, &number) == CKPT_OK || duration || size || listed;
}
FROM_TEXT(read_units)

const fuzz_target fuzz_units = {"units", read_units_bytes, .rounds = 20000,
                                TEXTS("1h30m", "0,5 seconds", "2-12:00:00", "1.5 GiB", "1_000",
                                      "1e3", "1,000,000", "sigterm, USR1 10")};

enum { AXES = 3, CELLS = 3 * 4 * 5 };

/* Each cell of the sample's field holds its own index. */
static void check_cells(const ckpt_view *view, const ckpt_range *ranges)
{
    static const uint64_t strides[AXES] = {20, 5, 1};
    double cells[CELLS];
    REQUIRE(ckpt_view_read(view, ranges, cells, sizeof cells) == CKPT_OK);
    for (uint64_t i = 0; i < ranges[0].count * ranges[1].count * ranges[2].count; i++) {
        uint64_t index = 0, rest = i;
        for (size_t axis = AXES; axis-- > 0; rest /= ranges[axis].count)
            index += strides[axis] *
                     (ranges[axis].start + rest % ranges[axis].count * (uint64_t)ranges[axis].step);
        REQUIRE(cells[i] == (double)index);
    }
}

static bool read_slice(const char *text)
{
    static ckpt_view *view; /* opening it would take most of the time */
    if (!view) {
        ckpt_snapshot *snapshot;
        REQUIRE(ckpt_snapshot_open_file(SAMPLE_SNAPSHOT, &snapshot) == CKPT_OK);
        REQUIRE(ckpt_view_open(snapshot, "field", CKPT_ALL_RANKS, &view) == CKPT_OK);
        ckpt_snapshot_close(snapshot);
    }
    ckpt_range ranges[CKPT_AXES_MAX];
    if (ckpt_view_slice(view, text, ranges) != CKPT_OK)
        return false;
    check_cells(view, ranges);
    return true;
}
FROM_TEXT(read_slice)

const fuzz_target fuzz_slice = {"slice", read_slice_bytes, .rounds = 10000,
                                TEXTS("1", "[-1, ::2]", "..., 1:4", "2:0:-1, 3, -9:99:3", ":,:,:")};

/* The text that a set gives must be accepted again, or the job would not outlive its ckptd. */
static void restart_from_text(const triggers *set)
{
    char *text;
    triggers *again;
    REQUIRE(triggers_text(set, &text) == CKPT_OK);
    REQUIRE(triggers_new("off", text, &again) == CKPT_OK);
    triggers_free(again);
    free(text);
}

static void live_through(triggers *set)
{
    trigger_clock clock = {100, 1.9e9};
    triggers_start(set, clock, 40);
    for (int64_t step = 50; step < 100000; step *= 10) {
        restart_from_text(set);
        triggers_observe(set, clock, (uint64_t)step, 1 << 20);
        REQUIRE(triggers_wait(set, clock) >= 0);
        trigger_firing firing;
        for (int fired = 0; triggers_fire(set, clock, &firing); fired++)
            REQUIRE(fired < 2 * CKPT__STEP_RULES_MAX);
        triggers_rank_rules(set, &(ckpt__rules){});
        triggers_saved(set, clock, step, 0.1, 1);
        clock.now += (double)step;
        clock.wall += (double)step;
    }
}

static bool read_triggers(const char *text)
{
    triggers *set;
    if (triggers_new("off", text, &set) != CKPT_OK && triggers_new(text, "", &set) != CKPT_OK)
        return false;
    live_through(set);
    triggers_add(set, text, (trigger_clock){200, 1.9e9}, 7);
    restart_from_text(set);
    triggers_remove(set, text);
    triggers_free(set);
    return true;
}
FROM_TEXT(read_triggers)

const fuzz_target fuzz_triggers = {
    "triggers", read_triggers_bytes, .rounds = 10000,
    TEXTS("frames: every 1000 steps; deadline in 4h stop", "every 10m once; step 500 stop",
          "daly 6h; auto", "signal USR2,HUP", "at 03:00 UTC; after 2h", "at 2030-05-17 18:30",
          "deadline @1900000500", "100 steps")};

static uint64_t one_gibibyte_each(const void *, const uint64_t *, size_t count)
{
    return count << 30;
}

static bool read_retention(const char *text)
{
    retention *policy;
    if (retention_new(text, &policy) != CKPT_OK)
        return false;
    store_snapshot snapshots[6];
    store_catalog catalog = {snapshots, CKPT__COUNT(snapshots), .run = 1, .run_start = 1};
    for (size_t i = 0; i < catalog.count; i++)
        snapshots[i] = (store_snapshot){
            .info = {i + 1, 1, .step = 700 * (int64_t)i - 1000, .time = 1.9e9 + 5000 * (double)i}};
    uint64_t *seqs = nullptr;
    size_t count = 0;
    REQUIRE(retention_select(policy, &catalog, one_gibibyte_each, nullptr, &seqs, &count) ==
            CKPT_OK);
    REQUIRE(count == 0 || seqs[count - 1] < catalog.count); /* no policy lets the newest go */
    free(seqs);
    retention_free(policy);
    return true;
}
FROM_TEXT(read_retention)

const fuzz_target fuzz_retention = {
    "retention", read_retention_bytes, .rounds = 10000,
    TEXTS("3, every 10000 steps, max 500G", "all, max 2GiB", "1, every 6h")};
