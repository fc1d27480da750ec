/* C's side: see main.c. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/common/data.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        die("bench-bindings runs this program");
    const state filled = new_state(strtoull(argv[1], nullptr, 10), 1);
    const int64_t saves = strtoll(argv[2], nullptr, 10);
    uint64_t *words = filled.data;
    const size_t count = filled.bytes / sizeof *words;

    ckpt_job *job;
    double start = now();
    check(ckpt_open("bench", nullptr, &job));
    check(ckpt_fixed(job, "count", &count, 1, CKPT_SIZE));
    check(ckpt_protect(job, "words", words, count, CKPT_INT64));
    if (check(ckpt_resume(job)) == CKPT_RESTORED)
        printf("%f\n", now() - start);
    sleep(saves ? 3 : 0);
    for (int64_t step = 1; step <= saves; step++) {
        for (size_t i = 0; i < count; i++)
            words[i]++;
        start = now();
        check(ckpt_save(job, step));
        double stall = now() - start;
        check(ckpt_wait(job));
        printf("%f\n%f\n", stall, now() - start);
    }
    check(ckpt_close(job));
    free(words);
    return 0;
}
