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

const char *damage_largest_file(const char *job)
{
    char *listing = output(RUN_OK("sh", "-c", "ls -S \"$0\"/*.db", text(STORE "/%s", job)));
    const char *path = strsep(&listing, "\n");
    assert_int_equal(chmod(path, 0600), 0);
    int file = open(path, O_RDWR | O_CLOEXEC);
    off_t middle = lseek(file, 0, SEEK_END) / 2 + 30000;
    unsigned char byte = 0;
    assert_int_equal(pread(file, &byte, 1, middle), 1);
    byte ^= 0x10;
    assert_int_equal(pwrite(file, &byte, 1, middle), 1);
    close(file);
    return path;
}
