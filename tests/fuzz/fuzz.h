/* A target for each of ckpt's parsers. test_parsers.c feeds them seeded mutations under CTest, and
 * libfuzzer.c hands them to libFuzzer. A target may write files in the current folder. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdlib.h>
#include <string.h>

#include <ckpt.h>

#include "libckpt/data/error.h"

typedef void fuzz_sink(void *context, const void *bytes, size_t size);

typedef struct {
    const char *name;
    /* Takes any bytes, and returns whether the parser accepted them. */
    bool (*run)(const uint8_t *bytes, size_t size);
    /* Gives inputs to start from: by the function, or else as texts that end in nullptr. */
    void (*seed)(fuzz_sink *sink, void *context);
    const char *const *texts;
    int rounds; /* of mutations under CTest */
} fuzz_target;

extern const fuzz_target fuzz_buffer, fuzz_type, fuzz_layout, fuzz_message, fuzz_codec,
    fuzz_snapshot, fuzz_slice, fuzz_units, fuzz_triggers, fuzz_retention;
extern const fuzz_target *const fuzz_targets[]; /* ends in nullptr */

void fuzz_seed(const fuzz_target *target, fuzz_sink *sink, void *context);

/* A broken promise is a crash, which both drivers report with the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_crash(#condition, __FILE__, __LINE__))
[[noreturn]] void fuzz_crash(const char *condition, const char *file, int line);

/* Passes the buffer's bytes on, and frees it. */
void fuzz_emit(ckpt_buffer *buffer, fuzz_sink *sink, void *context);

/* A stream that swallows what is printed. The caller closes it. */
FILE *fuzz_nowhere(void);

#define SAMPLE_SNAPSHOT SOURCE_DIR "/tests/proof/format-1/small/snapshot-000001.db"

/* Writes SAMPLE_SNAPSHOT to `name` in `folder`, changed as the bytes direct. Changed rows get valid
 * digests, as a stranger's would. */
void forge_snapshot(const char *folder, const char *name, const uint8_t *bytes, size_t size);
enum { FORGE_EDIT_BYTES = 8 };

#endif
