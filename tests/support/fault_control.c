/* The test's side of the fault shim. */
#include <stdio.h>
#include <unistd.h>

#include "tests/support/harness.h"

#define TRIGGER ".harness/fault"

void faults_enable(void)
{
    setenv("LD_PRELOAD", BUILD_DIR "/lib/libfault_shim.so", 1);
    setenv(FAULT_VARIABLE, scratch_path(TRIGGER), 1);
}

void fault_set(fault wanted)
{
    const char *draft = scratch_path(TRIGGER ".new");
    FILE *file = fopen(draft, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(&wanted, sizeof wanted, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    write_file(scratch_path(TRIGGER FAULT_SEEN), "");
    write_file(scratch_path(TRIGGER FAULT_HIT), "");
    assert_int_equal(rename(draft, scratch_path(TRIGGER)), 0);
}

void fault_clear(void)
{
    unlink(scratch_path(TRIGGER));
}

long fault_hits(void)
{
    return (long)strlen(read_file(scratch_path(TRIGGER FAULT_HIT)));
}
