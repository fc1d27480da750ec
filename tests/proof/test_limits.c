/* Each stated limit: the value at it works, and the next is refused. Each try runs in a process
 * with a cap on processor time and memory, so a refusal that is slow or greedy fails. */
#include <endian.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libckpt/data/job_name.h"
#include "libckpt/wire/link.h"
#include "libckpt/wire/page.h"
#include "tests/proof/proof.h"

enum { CPU_SECONDS = 20, MEMORY_BYTES = 1 << 30 };

typedef struct {
    const char *name;
    int (*use)(size_t amount);
    size_t most;
    int refusal;
} limit;

static char *letters(size_t count)
{
    char *made = at_test_end(calloc(count + 1, 1), free);
    return memset(made, 'a', count);
}

static int open_as(const char *name, ckpt_options options, ckpt_job **job)
{
    options.struct_size = sizeof options;
    int rc = ckpt_open(name, &options, job);
    return rc < 0 ? rc : ckpt_resume(*job);
}

static int save_and_wait(ckpt_job *job, int rc, const char *label)
{
    if (rc >= 0 && (rc = ckpt_save_as(job, 1, label, 0)) >= 0)
        rc = ckpt_finish(job);
    return rc;
}

static int job_name(size_t bytes)
{
    ckpt_job *job;
    int rc = open_as(letters(bytes), (ckpt_options){}, &job);
    return save_and_wait(job, rc, nullptr);
}

static int label(size_t bytes)
{
    ckpt_job *job;
    int rc = open_as("label", (ckpt_options){}, &job);
    return save_and_wait(job, rc, letters(bytes));
}

static int region_name(size_t bytes)
{
    ckpt_job *job;
    int rc = open_as("name", (ckpt_options){}, &job);
    if (rc >= 0)
        rc = ckpt_protect(job, letters(bytes), &bytes, 1, CKPT_SIZE);
    return save_and_wait(job, rc, nullptr);
}

static int regions(size_t count)
{
    ckpt_job *job;
    int rc = open_as(text("regions%zu", count), (ckpt_options){}, &job);
    for (size_t i = 0; rc >= 0 && i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%zu", i);
        rc = ckpt_protect(job, name, &count, 1, CKPT_SIZE);
    }
    return rc;
}

static int dimensions(size_t count)
{
    ckpt_job *job;
    size_t ones[CKPT_DIMS_MAX + 1];
    for (size_t i = 0; i < CKPT__COUNT(ones); i++)
        ones[i] = 1;
    int rc = open_as("shape", (ckpt_options){}, &job);
    if (rc >= 0 && (rc = ckpt_protect(job, "cell", ones, 1, CKPT_SIZE)) >= 0)
        rc = ckpt_shape(job, "cell", count, ones, CKPT_ORDER_C);
    return save_and_wait(job, rc, nullptr);
}

static int ranks(size_t count)
{
    ckpt_options options = {.struct_size = sizeof options, .size = (int)count, .launch = "one"};
    return ckpt_open(text("ranks%zu", count), &options, &(ckpt_job *){nullptr});
}

static int triggers(size_t count)
{
    const char *rules = "step 1";
    for (size_t i = 2; i <= count; i++)
        rules = text("%s; step %zu", rules, i);
    return open_as(text("triggers%zu", count), (ckpt_options){.every = "off", .triggers = rules},
                   &(ckpt_job *){nullptr});
}

static int nesting(size_t depth)
{
    int rc = CKPT_OK;
    ckpt_field field = {"inner", 0, 1, CKPT_INT32};
    for (ckpt_type *type; rc == CKPT_OK && depth-- > 0; field.type = type)
        rc = ckpt_type_struct(&field, 1, sizeof(int32_t), &type);
    return rc;
}

static int fields(size_t count)
{
    ckpt_field *list = at_test_end(calloc(count, sizeof *list), free);
    for (size_t i = 0; i < count; i++)
        list[i] = (ckpt_field){text("f%zu", i), i, 1, CKPT_BYTE};
    return ckpt_type_struct(list, count, count, &(ckpt_type *){nullptr});
}

static int field_name(size_t bytes)
{
    return ckpt_type_struct(&(ckpt_field){letters(bytes), 0, 1, CKPT_BYTE}, 1, 1,
                            &(ckpt_type *){nullptr});
}

static int type_size(size_t bytes)
{
    return ckpt_type_contiguous(bytes, CKPT_BYTE, &(ckpt_type *){nullptr});
}

static const limit limits[] = {
    {"job name", job_name, CKPT__JOB_NAME_MAX, CKPT_EINVAL},
    {"label", label, CKPT__LABEL_MAX, CKPT_ELIMIT},
    {"region name", region_name, CKPT_REGION_NAME_MAX, CKPT_ELIMIT},
    {"regions", regions, CKPT_REGIONS_MAX, CKPT_ELIMIT},
    {"dimensions", dimensions, CKPT_DIMS_MAX, CKPT_ELIMIT},
    {"ranks", ranks, CKPT__RANKS_MAX, CKPT_ELIMIT},
    {"triggers", triggers, CKPT__STEP_RULES_MAX, CKPT_EINVAL},
    {"nesting", nesting, CKPT_DEPTH_MAX, CKPT_ELIMIT},
    {"fields", fields, CKPT_FIELDS_MAX, CKPT_ELIMIT},
    {"field name", field_name, CKPT_NAME_MAX, CKPT_ELIMIT},
    {"type size", type_size, (size_t)1 << 60, CKPT_ELIMIT},
};

/* Sanitizers reserve terabytes for their shadow memory. */
static void cap(void)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    if (!*SANITIZERS)
        setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES});
}

/* Exits with the error's code, negated. The process's end frees what it made. */
static int use_capped(void *argument)
{
    const limit *l = argument;
    cap();
    int rc = l->use(l->most);
    if (rc < 0)
        fprintf(stderr, "%s: %s\n", l->name, ckpt_error());
    return rc < 0 ? -rc : 0;
}

static void each_limit_can_be_reached_and_not_passed(void **)
{
    for (size_t i = 0; i < CKPT__COUNT(limits); i++) {
        limit l = limits[i];
        expect_exit(start_function(use_capped, &l), 0);
        l.most++;
        process *refused = expect_exit(start_function(use_capped, &l), -l.refusal);
        assert_contains(errors(refused), l.use == type_size ? "2^60" : text("%zu", limits[i].most));
    }
}

static int triggers_text(size_t bytes)
{
    return open_as("job", (ckpt_options){.triggers = letters(bytes)}, &(ckpt_job *){nullptr});
}

static int keep_text(size_t bytes)
{
    return open_as("job", (ckpt_options){.keep = letters(bytes)}, &(ckpt_job *){nullptr});
}

static void huge_texts_get_a_short_refusal(void **)
{
    int (*const uses[])(size_t) = {job_name,   label,         region_name,
                                   field_name, triggers_text, keep_text};
    for (size_t i = 0; i < CKPT__COUNT(uses); i++) {
        limit huge = {"huge", uses[i], 20000000};
        process *refused = expect_failure(start_function(use_capped, &huge));
        assert_int_not_equal(refused->status, -CKPT_ENOMEM);
        assert_in_range(strlen(errors(refused)), 10, 2 * CKPT__ERROR_MAX);
    }
}

/* ckptd must not take a client's word for the room that a message needs. */
static void a_message_costs_only_what_has_come_of_it(void **)
{
    ckpt__link *links[20];
    RUN_OK("mkdir", STORE);
    for (size_t i = 0; i < CKPT__COUNT(links); i++) {
        uint32_t length = htole32(CKPT__MESSAGE_MAX + (i == 0));
        assert_ckpt(ckpt__link_open(STORE, &links[i]), CKPT_OK);
        assert_int_equal(write(ckpt__link_descriptor(links[i]), &length, sizeof length),
                         sizeof length);
    }
    assert_ckpt(ckpt__link_receive(links[0], &(ckpt__message){}), CKPT_EDAEMON);
    const char *path = text("/proc/%d/status", find_daemon(STORE));
    RUN_OK("ckpt", "dump");
    assert_in_range(last_number(read_file(path), *SANITIZERS ? "VmHWM:" : "VmData:"), 1,
                    CKPT__MESSAGE_MAX >> 10);
    for (size_t i = 0; i < CKPT__COUNT(links); i++)
        ckpt__link_close(links[i]);
}

/* The limit of the system comes long before ckptd's own. */
static void a_daemon_out_of_descriptors_refuses_and_recovers(void **)
{
    enum { DESCRIPTORS = 64, LEAVERS = 8 };
    ckpt__link *links[DESCRIPTORS];
    process *daemon = START("prlimit", text("--nofile=%d", DESCRIPTORS), "ckptd", "--foreground");
    WAIT_UNTIL(*output(RUN_OK("find", "run", "-type", "s")));
    setenv("CKPT_DAEMON", "/nonexistent", 1);
    size_t count = 0;
    while (count < DESCRIPTORS && ckpt__link_open(STORE, &links[count]) == CKPT_OK)
        count++;
    assert_in_range(count, DESCRIPTORS / 2, DESCRIPTORS - 1);
    unsetenv("CKPT_DAEMON");
    /* Those who leave first free low numbers, which says nothing of how many are free. */
    size_t left = 0;
    while (left < LEAVERS)
        ckpt__link_close(links[left++]);
    WAIT_UNTIL(descriptors_of(daemon->pid) <= DESCRIPTORS - LEAVERS);
    assert_contains(errors(RUN_FAILS("testjob", "--steps=1")), "limit of 64; raise that");
    while (left < count)
        ckpt__link_close(links[left++]);
    WAIT_UNTIL(descriptors_of(daemon->pid) < DESCRIPTORS / 2);
    RUN_OK("testjob", "--steps=1");
    assert_false(has_ended(daemon));
}

static void too_few_descriptors_are_named_as_the_cause(void **)
{
    for (int most = 8; most <= 32; most += 3) {
        process *job = RUN_FAILS("prlimit", text("--nofile=%d", most), "testjob", "--steps=1");
        assert_contains(errors(job), "ulimit -n");
    }
    process *job = nullptr;
    for (int i = 0; !job || !has_ended(job); i++) {
        job = START("prlimit", "--nofile=64", "testjob", "--pace=20", text("--name=job%d", i));
        WAIT_UNTIL(has_printed(job, "fresh\n") || has_ended(job));
    }
    assert_contains(errors(job), "limit of 64; raise that with ulimit -n");
    RUN_OK("ckpt-request", "job0");
}

TEST_MAIN(PROOF(each_limit_can_be_reached_and_not_passed), PROOF(huge_texts_get_a_short_refusal),
          PROOF(a_message_costs_only_what_has_come_of_it),
          PROOF(a_daemon_out_of_descriptors_refuses_and_recovers),
          PROOF(too_few_descriptors_are_named_as_the_cause))
