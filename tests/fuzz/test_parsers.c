/* Runs every fuzz target on its seeds and on seeded mutations of them, with any compiler. */
#include <sys/resource.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/harness.h"

enum { INPUT_MAX = 8192, CORPUS_MAX = 400, CPU_SECONDS = 60 };

typedef struct {
    uint8_t bytes[INPUT_MAX];
    size_t size;
} input;

typedef struct {
    input inputs[CORPUS_MAX];
    size_t count;
} corpus;

static void keep(void *context, const void *bytes, size_t size)
{
    corpus *c = context;
    REQUIRE(size <= INPUT_MAX);
    if (c->count == CORPUS_MAX || size == 0)
        return;
    memcpy(c->inputs[c->count].bytes, bytes, size);
    c->inputs[c->count++].size = size;
}

static void splice(input *in, size_t at, const void *piece, size_t size)
{
    if (in->size + size > INPUT_MAX)
        return;
    memmove(in->bytes + at + size, in->bytes + at, in->size - at);
    memcpy(in->bytes + at, piece, size);
    in->size += size;
}

static void mutate(input *in, const input *other)
{
    static const char *const extremes[] = {"\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
                                           "\xff\xff\xff\x7f",
                                           "9223372036854775807",
                                           "e308",
                                           "-",
                                           "0"};
    size_t at = random_below(in->size), from = random_below(other->size);
    const char *extreme = extremes[random_below(CKPT__COUNT(extremes))];
    size_t cut = random_below(4) ? 1 : random_below(in->size - at);
    switch (random_below(8)) {
    case 0:
        splice(in, at, other->bytes + from, 1 + random_below(other->size - from));
        break;
    case 1:
        splice(in, at, extreme, strlen(extreme));
        break;
    case 2:
        memmove(in->bytes + at, in->bytes + at + cut, in->size - at - cut);
        in->size -= cut < in->size ? cut : 0;
        break;
    case 3:
    case 4:
        in->bytes[at] ^= (uint8_t)(1 << random_below(8));
        break;
    default:
        in->bytes[at] = random_below(2) ? (uint8_t)random_below(256) : other->bytes[from];
    }
}

/* With no room to spare, so that a sanitizer sees a read past the end. */
static bool run_on(const fuzz_target *target, const input *in)
{
    uint8_t *bytes = memcpy(malloc(in->size), in->bytes, in->size);
    bool accepted = target->run(bytes, in->size);
    free(bytes);
    return accepted;
}

/* In a process of its own. Accepted inputs breed, so that mutations add up. */
static int mutate_and_run(void *argument)
{
    static corpus c;
    const fuzz_target *target = argument;
    rlim_t seconds = (rlim_t)campaign(CPU_SECONDS);
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
    fuzz_seed(target, keep, &c);
    int accepted = 0, rounds = campaign(target->rounds);
    for (int round = 0; round < rounds; round++) {
        input in = c.inputs[random_below(c.count)];
        for (uint64_t changes = random_below(4); changes > 0; changes--)
            mutate(&in, &c.inputs[random_below(c.count)]);
        if (run_on(target, &in) && ++accepted % 8 == 0)
            keep(&c, in.bytes, in.size);
    }
    printf("%s: %d of %d inputs accepted\n", target->name, accepted, rounds);
    /* Otherwise the mutations never get far into the parser, or never reach its refusals. */
    return accepted < rounds / 20 || accepted == rounds;
}

static void every_parser_takes_any_input(void **)
{
    for (const fuzz_target *const *target = fuzz_targets; *target; target++) {
        process *run = start_function(mutate_and_run, (void *)*target);
        run->command = (*target)->name;
        while (!has_ended(run)) /* its cap on processor time ends a hang */
            pause_for(0.01);
        print_message("%s", output(expect_exit(run, 0)));
    }
}

TEST_MAIN(TEST(every_parser_takes_any_input))
