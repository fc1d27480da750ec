/* Steps that the campaigns share. */
#ifndef TESTS_PROOF_PROOF_H
#define TESTS_PROOF_PROOF_H

#include "libckpt/data/error.h"
#include "tests/e2e/e2e.h"

#define JOB_FOLDER STORE "/job"

/* scratch_setup, with ./run as CKPT_RUNTIME_DIR. */
int proof_setup(void **state);
#define PROOF(test) cmocka_unit_test_setup_teardown(test, proof_setup, scratch_teardown)

/* Makes the folder, and gives the assignment that has a program use a ckptd of its own there. */
const char *runtime_folder(const char *name);

void raise_to(int64_t *highest, int64_t value);

/* Waits for every process of the test to end by itself. Then fails if a socket or a lock is left,
 * or a file in the job's folder that no snapshot needs. */
void assert_nothing_is_left(const char *job);

#endif
