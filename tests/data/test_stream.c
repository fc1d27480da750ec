/* The copy that carries dense regions to and from staging. */
#include "libckpt/data/stream.h"
#include "tests/support/harness.h"

enum { LINE = 64, LARGE = 1 << 20, ROOM = LARGE + 4 * LINE };

static void a_copy_is_exact_at_every_alignment(void **)
{
    unsigned char *from = at_test_end(malloc(ROOM), free), *to = at_test_end(malloc(ROOM), free),
                  *expected = at_test_end(malloc(ROOM), free);
    for (size_t i = 0; i < ROOM; i++)
        from[i] = (unsigned char)(1 + random_below(255));
    for (size_t place = 0; place < LINE; place++) {
        size_t start = random_below(LINE), bytes = LARGE - 1 + random_below(LINE) * 2;
        memset(to, 0, ROOM);
        memset(expected, 0, ROOM);
        memcpy(expected + place, from + start, bytes);
        ckpt__stream_copy(to + place, from + start, bytes);
        assert_true(memcmp(to, expected, ROOM) == 0);
    }
}

TEST_MAIN(TEST(a_copy_is_exact_at_every_alignment))
