/* Runs the program `specimen`. */
#ifndef TESTS_READER_SAMPLES_H
#define TESTS_READER_SAMPLES_H

#include <ckpt_reader.h>

#include "tests/reader/specimen.h"
#include "tests/support/harness.h"

#define NOTES "two\nlines \033[1m\n"

void save_zoo(void);

/* One rank for each box. With `bumped`, a rank adds a tenth of its number to its cells. */
void save_blocks(const char *job, const char *order, bool bumped, const char *const *boxes);

/* Uneven blocks that fill the array, one of them empty. */
#define TILES                                                                        \
    WORDS("0,0,0,13,50,300", "13,0,0,27,21,300", "0,0,0,0,0,0", "13,21,0,27,29,101", \
          "13,21,101,27,29,199")

ckpt_range random_range(uint64_t extent);

/* Checks `count` cells of a slice of the global array, from the one at `position`. */
void expect_cells(const double *cells, size_t count, uint64_t position, const ckpt_range *ranges,
                  bool fortran);

/* Flips a byte in the middle of the job's largest file, and gives that file's path. */
const char *damage_largest_file(const char *job);

/* Runs `specimen SAMPLE WORD` as a job of two ranks. */
void save_two_ranks(const char *job, const char *sample, const char *word);

#endif
