#include <stdio.h>
#include <sys/stat.h>

#include "store/event_log.h"
#include "tests/support/harness.h"

enum { LINE_BYTES = 64 << 10, LINES_IN_LOG = STORE_LOG_BYTES / LINE_BYTES };

typedef struct {
    store_log_cursor cursor;
    long last, seen;
} reader;

static void append(long *written, long count, int width)
{
    static char line[LINE_BYTES + 1];
    mkdir("job", 0700);
    while (count--) {
        snprintf(line, sizeof line, "%-*ld\n", width - 1, ++*written);
        assert_int_equal(store_log_append(".", "job", line, strlen(line)), CKPT_OK);
    }
}

static int take_line(void *context, const char *line)
{
    reader *r = context;
    long number = strtol(line, nullptr, 10);
    if (number) {
        assert_true(number > r->last);
        r->last = number;
        r->seen++;
    }
    return CKPT_OK;
}

static void catch_up(reader *r)
{
    assert_int_equal(store_log_read(".", "job", &r->cursor, take_line, r), CKPT_OK);
}

static void a_reader_follows_through_rotations(void **)
{
    reader r = {};
    long written = 0;
    for (int round = 0; round < campaign(12); round++) {
        catch_up(&r);
        assert_int_equal(r.seen, written);
        append(&written, (long)random_below(LINES_IN_LOG + 1), LINE_BYTES);
    }
    assert_true(file_exists("job/events.1.jsonl"));
}

static void a_reader_left_behind_gets_what_remains(void **)
{
    reader r = {};
    long written = 0;
    append(&written, 1, LINE_BYTES);
    catch_up(&r);
    append(&written, 3 * LINES_IN_LOG, LINE_BYTES);
    catch_up(&r);
    assert_int_equal(r.last, written);
    assert_int_equal(r.seen, 1 + LINES_IN_LOG + 1);
}

static void skipping_ends_at_the_last_line(void **)
{
    reader r = {};
    long written = 0;
    append(&written, LINES_IN_LOG, LINE_BYTES);
    append(&written, 2, 100);
    assert_int_equal(store_log_skip(".", "job", &r.cursor, take_line, &r), CKPT_OK);
    assert_int_equal(r.last, written);
    append(&written, 1, 100);
    catch_up(&r);
    assert_int_equal(r.seen, 3);
}

static void a_torn_line_waits_and_spoils_no_other(void **)
{
    reader r = {};
    long written = 2;
    mkdir("job", 0700);
    write_file("job/events.jsonl", text("%-99d\n2", 1));
    catch_up(&r);
    assert_int_equal(r.last, 1);
    append(&written, 1, 100);
    catch_up(&r);
    assert_int_equal(r.last, 3);
    assert_int_equal(store_log_append(".", "absent", "\n", 1), CKPT_ENOENT);
}

TEST_MAIN(TEST(a_reader_follows_through_rotations), TEST(a_reader_left_behind_gets_what_remains),
          TEST(skipping_ends_at_the_last_line), TEST(a_torn_line_waits_and_spoils_no_other))
