/* Ranks, launchers and hosts for the parallel tests. */
#ifndef TESTS_PARALLEL_CLUSTER_H
#define TESTS_PARALLEL_CLUSTER_H

#include <ckpt.h>

#include "tests/support/harness.h"

/* Moves the test into a network of its own, with the hosts alpha, beta, gamma and login on one
 * switch and no way out. Each has its own name, addresses and runtime folder; all see the store.
 * Until then, `host` below must be nullptr, which is this machine. */
int cluster_setup(void **state);
#define CLUSTER_TEST(test) cmocka_unit_test_setup_teardown(test, cluster_setup, scratch_teardown)

/* One host that has only loopback, where launchers may listen on whatever they like. */
int loopback_setup(void **state);
#define LOOPBACK_TEST(test) cmocka_unit_test_setup_teardown(test, loopback_setup, scratch_teardown)

const char *address_of(const char *host);
void unplug(const char *host);
void plug_in(const char *host);
void power_off(const char *host); /* unplugs it, and kills all that runs there */

/* `command` is a simple shell command, which may start with variables. */
process *start_on(const char *host, const char *command);
#define RUN_OK_ON(host, command) expect_exit(start_on(host, command), 0)

/* Starts testjob as one rank, with no launcher. */
process *start_rank(const char *host, const char *launch, int rank, int size, const char *options);

extern const char *const mpis[2]; /* "openmpi" and "mpich" */

/* Starts PROGRAM-MPI under that MPI's launcher: here, or with `spread` on alpha and beta. */
process *launch(const char *mpi, int ranks, bool spread, const char *program,
                const char *arguments);

/* Stops the heat solver on each of these numbers of ranks in turn, then expects it to end as the
 * serial solver does. */
void resume_heat_on(const char *mpi, bool spread, const int *counts, size_t launches);

#endif
