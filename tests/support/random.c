/* Repeatable randomness, and the length of campaigns. */
#include "tests/support/harness.h"
#include "tests/support/internal.h"
#include "tests/support/mix.h"

static uint64_t position;

void random_reset(void)
{
    position = mix((uint64_t)test_setting("CKPT_SEED", 1));
}

uint64_t random_below(uint64_t limit)
{
    return mix(position++) % limit;
}

int campaign(int rounds)
{
    return rounds * (int)test_setting("CKPT_SOAK", 1);
}
