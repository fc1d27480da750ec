/* usage: bench-matrix-job ckpt|plain FOLDER SIZE. The program that ckpt-restart launches: it
 * restores the state that the benchmark saved, and exits with an error unless it has the checksum
 * in BENCH_CHECKSUM. */
#include <stdlib.h>
#include <string.h>

#include "bench/common/sides.h"

int main(int argc, char **argv)
{
    const char *expected = getenv("BENCH_CHECKSUM");
    if (argc != 4 || !expected)
        die("usage: BENCH_CHECKSUM=N bench-matrix-job ckpt|plain FOLDER SIZE");
    state memory = new_state(read_size(argv[3]), 0);
    series s = {.folder = argv[2], .state = &memory, .step = 1};
    series_open(strcmp(argv[1], "ckpt") == 0 ? &ckpt_side : &fwrite_side, &s);
    series_close(&s);
    if (checksum(&memory) != strtoull(expected, nullptr, 10))
        die("%s restored something else than it saved", argv[1]);
    free(memory.data);
    return 0;
}
