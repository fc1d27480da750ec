/* The rules for threads. They prove most under ThreadSanitizer, which also watches ckptd. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/proof/proof.h"
#include "tests/support/mix.h"

enum { THREADS = 4, CELLS = 400000, STEPS = 12 };

/* Threads cannot fail a test, so each keeps its first error. */
typedef struct {
    char name[16];
    const ckpt_type *pair; /* shared by all */
    ckpt_job *job;
    int64_t step;
    uint64_t *cells;
    ckpt__failure failure;
    atomic_bool done;
} worker;

static bool works(worker *w, int rc)
{
    if (rc < 0)
        ckpt__failure_set(&w->failure, rc, ckpt_error());
    return w->failure.code == CKPT_OK;
}

static uint64_t cell_at(const worker *w, size_t i)
{
    return i % 3 ? mix(i + (uint64_t)w->step * (i < CELLS / 2)) : i;
}

static bool resume(worker *w)
{
    ckpt_options options = {.struct_size = sizeof options, .keep = "2", .staging = "4M"};
    bool ready = works(w, ckpt_open(w->name, &options, &w->job)) &&
                 works(w, ckpt_protect(w->job, "step", &w->step, 1, CKPT_INT64)) &&
                 works(w, ckpt_protect(w->job, "cells", w->cells, CELLS / 2, w->pair)) &&
                 works(w, ckpt_resume(w->job));
    for (size_t i = 0; ready && w->step > 0 && i < CELLS; i++)
        if (w->cells[i] != cell_at(w, i))
            return works(w, ckpt__fail(CKPT_EMISMATCH, "cell %zu is wrong", i));
    return ready;
}

static void *take_a_step(void *context)
{
    worker *w = context;
    w->step++;
    for (size_t i = 0; i < CELLS; i++)
        w->cells[i] = cell_at(w, i);
    if (works(w, ckpt_step(w->job, w->step)) && w->step % 3 == 0)
        works(w, ckpt_save(w->job, w->step));
    return nullptr;
}

static void *live_twice(void *context)
{
    worker *w = context;
    for (int life = 0; life < 2 && resume(w); life++) {
        for (int i = 0; i < STEPS / 2; i++)
            take_a_step(w);
        works(w, ckpt_close(w->job));
        w->step = 0;
        memset(w->cells, 0, CELLS * sizeof *w->cells);
    }
    return nullptr;
}

static void release_type(void *type)
{
    ckpt_type_release(type);
}

static const ckpt_type *pair_type(void)
{
    ckpt_type *pair;
    ckpt_field fields[] = {{"a", 0, 1, CKPT_UINT64}, {"b", 8, 1, CKPT_UINT64}};
    assert_ckpt(ckpt_type_struct(fields, 2, 16, &pair), CKPT_OK);
    return at_test_end(pair, release_type);
}

static worker *new_worker(int number, const ckpt_type *pair)
{
    worker *w = at_test_end(calloc(1, sizeof *w), free);
    snprintf(w->name, sizeof w->name, "job%d", number);
    w->pair = pair;
    w->cells = at_test_end(calloc(CELLS, sizeof *w->cells), free);
    return w;
}

static pthread_t start_thread(void *(*run)(void *), worker *w)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, run, w), 0);
    return thread;
}

static void expect_steps(const worker *w)
{
    assert_string_equal(w->failure.text, "");
    assert_int_equal(newest(w->name, "step"), w->step ? w->step : STEPS);
    RUN_OK("ckpt", "verify", w->name);
}

static void separate_jobs_run_in_separate_threads_and_share_a_type(void **)
{
    const ckpt_type *pair = pair_type();
    worker *workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(live_twice, workers[i] = new_worker(i, pair));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    for (int i = 0; i < THREADS; i++)
        expect_steps(workers[i]);
}

static void a_job_passes_from_thread_to_thread(void **)
{
    worker *w = new_worker(0, pair_type());
    assert_true(resume(w));
    for (int i = 0; i < STEPS; i++)
        pthread_join(start_thread(take_a_step, w), nullptr);
    works(w, ckpt_close(w->job));
    expect_steps(w);
}

static void *keep_asking(void *context)
{
    for (worker *w = context; !w->done; usleep(500))
        ckpt_request(w->job, false);
    return nullptr;
}

static ckpt_job *signalled_job;

static void ask_to_stop(int)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): safe, as ckpt.h says */
    ckpt_request(signalled_job, true);
}

static void any_thread_or_signal_handler_may_ask_for_a_save(void **)
{
    worker *w = new_worker(0, pair_type());
    assert_true(resume(w));
    pthread_t asker = start_thread(keep_asking, w);
    ckpt_status status = {.struct_size = sizeof status};
    WAIT_UNTIL(!works(w, ckpt_step(w->job, ++w->step)) ||
               !works(w, ckpt_get_status(w->job, &status)) || status.durable_seq >= 3);
    kill_daemon(STORE); /* the library's thread joins a new one, while the other two go on */

    signalled_job = w->job;
    signal(SIGUSR2, ask_to_stop);
    pthread_kill(asker, SIGUSR2);
    int rc;
    WAIT_UNTIL((rc = ckpt_step(w->job, ++w->step)) != CKPT_OK);
    w->done = true;
    pthread_join(asker, nullptr);
    signal(SIGUSR2, SIG_DFL);
    assert_int_equal(rc, CKPT_STOP);
    works(w, ckpt_close(w->job));
    expect_steps(w);
}

static void *fail_in_another_way(void *context)
{
    works(context, ckpt_open("the/other", nullptr, &((worker *)context)->job));
    return nullptr;
}

static void each_thread_has_its_own_error_text(void **)
{
    worker *w = new_worker(0, nullptr);
    assert_ckpt(ckpt_open("this/one", nullptr, &w->job), CKPT_EINVAL);
    pthread_join(start_thread(fail_in_another_way, w), nullptr);
    assert_contains(w->failure.text, "the/other");
    assert_contains(ckpt_error(), "this/one");
}

TEST_MAIN(PROOF(separate_jobs_run_in_separate_threads_and_share_a_type),
          PROOF(a_job_passes_from_thread_to_thread),
          PROOF(any_thread_or_signal_handler_may_ask_for_a_save),
          PROOF(each_thread_has_its_own_error_text))
