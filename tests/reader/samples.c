#include "tests/reader/samples.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void save_zoo(void)
{
    write_file("notes.txt", NOTES);
    RUN_OK("specimen", "zoo");
}

void save_blocks(const char *job, const char *order, bool bumped, const char *const *boxes)
{
    process *ranks[8];
    size_t count = 0;
    while (boxes[count])
        count++;
    for (size_t i = 0; i < count; i++)
        ranks[i] = START(text("CKPT_JOB=%s", job), text("CKPT_RANK=%zu", i),
                         text("CKPT_SIZE=%zu", count), "CKPT_LAUNCH=one", "specimen", "block",
                         order, text("0.%zu", bumped ? i : 0), boxes[i]);
    for (size_t i = 0; i < count; i++)
        expect_exit(ranks[i], 0);
}

void save_two_ranks(const char *job, const char *sample, const char *word)
{
    process *ranks[2];
    for (int i = 0; i < 2; i++)
        ranks[i] = START(text("CKPT_JOB=%s", job), text("CKPT_RANK=%d", i), "CKPT_SIZE=2",
                         "CKPT_LAUNCH=one", "specimen", sample, word);
    for (int i = 0; i < 2; i++)
        expect_exit(ranks[i], 0);
}

const char *damage_largest_file(const char *job)
{
    char *listing = output(RUN_OK("sh", "-c", "ls -S \"$0\"/*.db", text(STORE "/%s", job)));
    const char *path = strsep(&listing, "\n");
    assert_int_equal(chmod(path, 0600), 0);
    int file = open(path, O_RDWR | O_CLOEXEC);
    assert_true(file >= 0);
    off_t middle = lseek(file, 0, SEEK_END) / 2 + 30000;
    unsigned char byte = 0;
    assert_int_equal(pread(file, &byte, 1, middle), 1);
    byte ^= 0x10;
    assert_int_equal(pwrite(file, &byte, 1, middle), 1);
    close(file);
    return path;
}

ckpt_range random_range(uint64_t extent)
{
    if (random_below(3) == 0)
        return (ckpt_range){0, extent, 1};
    uint64_t step = 1 + random_below(random_below(2) ? 2 : extent), first = random_below(extent);
    uint64_t count = 1 + random_below((extent - 1 - first) / step + 1);
    return random_below(3) ? (ckpt_range){first, count, (int64_t)step}
                           : (ckpt_range){first + (count - 1) * step, count, -(int64_t)step};
}

void expect_cells(const double *cells, size_t count, uint64_t position, const ckpt_range *ranges,
                  bool fortran)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t index[3], rest = position + i;
        for (size_t k = 0; k < 3; k++) {
            size_t axis = fortran ? k : 2 - k;
            index[axis] =
                ranges[axis].start + rest % ranges[axis].count * (uint64_t)ranges[axis].step;
            rest /= ranges[axis].count;
        }
        if (cells[i] != cell_value(index[0], index[1], index[2]))
            fail_with("element %zu is %.0f, not %.0f", position + i, cells[i],
                      cell_value(index[0], index[1], index[2]));
    }
}
