/*
 * For tests that run the real programs. Link ckpt_harness.
 *
 *     static void a_request_saves(void **)
 *     {
 *         process *job = START("CKPT_KEEP=1", "testjob", "--bytes", "1000000");
 *         wait_for_output(job, "fresh");
 *         assert_string_equal(output(RUN_OK("ckpt-request", "job")), "job@1\n");
 *     }
 *     TEST_MAIN(TEST(a_request_saves))
 *
 * Each test runs in an empty folder of its own, so its store is ./ckpt-store. The build's programs
 * lead PATH, CKPT_LISTEN is 127.0.0.1, CKPT_RUNTIME_DIR is in the folder, and no other variable of
 * ckpt, a launcher or a scheduler is set; use setenv freely. What these functions return lives
 * until the test ends. They fail the test where they cannot do their job, and no wait outlasts
 * TIME_LIMIT. When a test ends, every process that descends from it is killed, and any report of a
 * sanitizer fails it.
 *
 * A test program takes a pattern that picks tests by name, and reads three variables:
 *   CKPT_SOAK=N      makes campaigns N times as long
 *   CKPT_SEED=N      seeds random_below(); 1 by default
 *   CKPT_SCRATCH=1   keeps each test's folder, and prints its name
 */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>
#include <jansson.h>

#include "tests/support/fault.h"

#define STORE "ckpt-store"

/* In seconds. Only a hang should reach it, not a whole build on a crowded machine. */
static constexpr int TIME_LIMIT = 240;

/* ---- Tests and their folders ---- */

int scratch_setup(void **state);
int scratch_teardown(void **state);

/* Takes the first folder off PATH: at the start of a test, that of the build. */
void shorten_path(void);

/* For a test that measures memory. ASan would hold on to what is freed, and give each thread a
 * second stack that fills over its first thousands of calls. */
void keep_asan_lean(void);

#define TEST(function) cmocka_unit_test_setup_teardown(function, scratch_setup, scratch_teardown)
#define TEST_MAIN(...)                                          \
    int main(int argc, char **argv)                             \
    {                                                           \
        const struct CMUnitTest tests[] = {__VA_ARGS__};        \
        if (argc > 1)                                           \
            cmocka_set_test_filter(argv[1]);                    \
        return cmocka_run_group_tests(tests, nullptr, nullptr); \
    }

/* Fails the test. Unlike cmocka's fail_msg, it is known not to return. */
[[gnu::format(printf, 1, 2), noreturn]] void fail_with(const char *format, ...);

/* The same for two assertions, so that the compilers and the linter can rely on them. */
#undef assert_true
#undef assert_non_null
#define assert_true(condition) \
    ((condition) ? (void)0 : fail_with("%s:%d: not true: %s", __FILE__, __LINE__, #condition))
#define assert_non_null(pointer) assert_true((pointer) != nullptr)

/* Calls `release(thing)` when the test ends, after its processes have, and returns `thing`. */
void *at_test_end(void *thing, void (*release)(void *));

[[gnu::format(printf, 1, 2)]] char *text(const char *format, ...);
const char *scratch_path(const char *name); /* absolute */
bool file_exists(const char *path);
char *read_file(const char *path); /* "" if there is none */
void write_file(const char *path, const char *content);

/* Moves this test program into new namespaces (CLONE_NEWNS and so on), as their root. */
void enter_namespaces(int flags);

/* In a mount namespace: mounts until the test ends, with the arguments of mount(2). */
void mount_for_test(const char *source, const char *target, const char *type, unsigned long flags,
                    const char *options);

void assert_contains_at(const char *whole, const char *part, const char *file, int line);
#define assert_contains(whole, part) assert_contains_at(whole, part, __FILE__, __LINE__)

/* For a call of libckpt; a failure prints ckpt_error(). */
#define assert_ckpt(call, expected)                                                        \
    do {                                                                                   \
        int result_ = (call);                                                              \
        if (result_ != (expected))                                                         \
            fail_with("%s:%d: %s gave %d, not %s: %s", __FILE__, __LINE__, #call, result_, \
                      #expected, result_ < 0 ? ckpt_error() : "");                         \
    } while (0)

/* ---- Processes ---- */

typedef struct process {
    pid_t pid; /* it leads a process group */
    bool ended;
    int status; /* once ended: its exit status, or 128 plus the signal that killed it */
    const char *command, *out_path, *err_path;
    struct process *next;
} process;

/* As in a shell, leading NAME=VALUE words set variables for this program alone. */
process *start_words(const char *const *words);

/* Runs `function` in a forked child, which exits with its result. It must not use assertions. */
process *start_function(int (*function)(void *), void *argument);

process *wait_for_exit(process *);
process *expect_exit(process *, int status); /* waits; prints its output if the status differs */
process *expect_failure(process *);          /* waits for a status of 1 to 125: no crash */
bool has_ended(process *);
void send_signal(process *, int signal);
void kill_process(process *); /* SIGKILL, and waits */

#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define START(...) start_words(WORDS(__VA_ARGS__))
#define RUN(...) wait_for_exit(START(__VA_ARGS__))
#define RUN_OK(...) expect_exit(START(__VA_ARGS__), 0)
#define RUN_FAILS(...) expect_failure(START(__VA_ARGS__))

char *output(const process *); /* its stdout so far */
char *errors(const process *); /* its stderr so far */

/* Waits until stdout or stderr holds `part`. Fails at once if the process ends without it. */
void wait_for_output(process *, const char *part);

/* Whether stdout or stderr holds `part` so far. */
bool has_printed(const process *, const char *part);

/* The number after the last `prefix` in `whole`, or -1. */
int64_t last_number(const char *whole, const char *prefix);

/* Fills `pids` with the live processes that descend from this test, and whose command line, with
 * its words joined by spaces, matches the shell pattern. Returns how many there are. */
size_t find_processes(const char *pattern, pid_t *pids, size_t room);
bool pid_is_alive(pid_t pid);
void kill_pid(pid_t pid); /* SIGKILL, and waits */

/* ---- Waiting ---- */

double now(void);
void pause_for(double seconds); /* to pick a random moment; never to wait for something */
void wait_a_moment(double since, const char *what);

#define WAIT_UNTIL(condition)                  \
    for (double since_ = now(); !(condition);) \
    wait_a_moment(since_, #condition)

/* ---- The product ---- */

json_t *parse_json(const char *source);
#define RUN_JSON(...) parse_json(output(RUN_OK(__VA_ARGS__)))
int64_t json_number_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key);

json_t *snapshots(const char *job);               /* `ckpt ls JOB --json` */
int64_t newest(const char *job, const char *key); /* such as "seq"; -1 with no snapshot or job */

/* Waits until a testjob has resumed, and gives the step that it restored; 0 on a fresh start. */
int64_t resumed_step(process *job);

pid_t find_daemon(const char *store); /* this test's ckptd for that store, or 0 */
void kill_daemon(const char *store);  /* SIGKILL, if there is one, and waits */

/* ---- Faults in ckptd's disk calls (fault.h) ---- */

void faults_enable(void); /* before ckptd starts */
void fault_set(fault);
void fault_clear(void);
long fault_hits(void); /* calls that were failed, slowed or held since fault_set */

/* ---- Campaigns ---- */

void random_reset(void); /* done before each test */
uint64_t random_below(uint64_t limit);
int campaign(int rounds); /* times CKPT_SOAK */

#endif
