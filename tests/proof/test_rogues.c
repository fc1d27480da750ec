/* Clients that break the protocol, beside a job that must not notice. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/proof/proof.h"
#include "tests/proof/rogue.h"

enum { SURELY = TIME_LIMIT * 1000, BRIEFLY = 20, MESSAGES = 12 };

typedef struct {
    process *daemon, *job;
} scene;

static scene set_the_scene(void)
{
    scene s = {START("ckptd", "--foreground")};
    WAIT_UNTIL(*output(RUN_OK("find", "run", "-type", "s")));
    s.job = START("testjob", "--save-every=10", "--wait", "--finish-on=done");
    wait_for_output(s.job, "durable");
    return s;
}

static void expect_it_alive(process *p)
{
    if (has_ended(p))
        fail_with("status %d from %s", p->status, p->command);
}

static void expect_more_saves(const scene *s)
{
    int64_t before = last_number(output(s->job), "durable ");
    WAIT_UNTIL(has_ended(s->job) || last_number(output(s->job), "durable ") > before + 10);
    expect_it_alive(s->daemon);
    expect_it_alive(s->job);
}

/* ckptd leaves on SIGTERM only once it has no job, so none of the rogues' is stuck. */
static void end_the_scene(const scene *s)
{
    expect_more_saves(s);
    write_file("done", "");
    assert_null(strstr(errors(expect_exit(s->job, 0)), "ckptd"));
    RUN_OK("ckpt", "verify", "job");
    send_signal(s->daemon, SIGTERM);
    expect_exit(s->daemon, 0);
}

/* Goes through so many stages of a fresh start, 4 for all. */
static rogue *start_rank(const char *job, uint64_t stages, int patience)
{
    static const ckpt__stage fresh[] = {CKPT__STAGE_OFFER, CKPT__STAGE_LOAD, CKPT__STAGE_APPLY};
    rogue *r = rogue_new(job);
    rogue_join(r);
    bool well = stages > 0 && rogue_hear(r, CKPT_CMD_JOINED, patience);
    for (size_t i = 0; well && i + 1 < stages && i < CKPT__COUNT(fresh); i++)
        well = rogue_vote(r, fresh[i], patience);
    assert_true(well || patience < SURELY);
    return r;
}

static void rubbish_ends_only_its_own_connection(void **)
{
    scene s = set_the_scene();
    for (int round = 0; round < campaign(100); round++) {
        rogue *r = round % 4 ? rogue_new("rogue") : start_rank(text("r%d", round), 4, SURELY);
        uint8_t bytes[CKPT__FRAME_HEAD + 255] = {(uint8_t)random_below(256)};
        for (size_t i = round % 5 ? CKPT__FRAME_HEAD : 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_below(round % 2 ? 256 : 40);
        bytes[CKPT__FRAME_HEAD - 1] |= round % 5 ? 0 : 0x80; /* a length past the limit */
        rogue_write(r, bytes, sizeof bytes);
        assert_false(rogue_hear(r, CKPT__COMMAND_COUNT, SURELY));
        assert_int_equal(ckpt__link_send(r->link, CKPT__MESSAGE(PING)), CKPT_EDAEMON);
        rogue_leave(r);
    }
    end_the_scene(&s);
}

static void save_while_scribbling(rogue *r)
{
    rogue_begin_capture(r);
    rogue_say(r, CKPT__MESSAGE(CAPTURED, .written = {r->key}));
    rogue_scribble(r);
}

/* A tool that joins passes for another host's ckptd. */
static rogue *start_host(const rogue *rank)
{
    rogue *r = rogue_new(rank->job);
    r->session = rank->session;
    rogue_say(r, CKPT__MESSAGE(ATTACH, .attach = {r->job, true}));
    if (rogue_hear(r, CKPT_CMD_RESULT, BRIEFLY) && random_below(2))
        rogue_join(r);
    return r;
}

static void babble(const char *job)
{
    rogue *first = random_below(8) ? start_rank(job, random_below(8), BRIEFLY) : rogue_new(job);
    rogue *pair[] = {first, start_host(first)};
    for (int i = 0; i < MESSAGES; i++) {
        rogue *r = pair[random_below(2)];
        if (r == first && random_below(3) == 0)
            (random_below(2) ? save_while_scribbling : rogue_begin_capture)(r);
        else
            rogue_say_anything(r);
        rogue_hear(r, CKPT__COMMAND_COUNT, random_below(4) == 0);
    }
    rogue_leave(pair[0]);
    rogue_leave(pair[1]);
}

static void messages_out_of_turn_harm_no_other_job(void **)
{
    scene s = set_the_scene();
    for (int round = 0; round < campaign(150); round++) {
        babble(text("r%d", round / 4));
        expect_it_alive(s.daemon);
    }
    end_the_scene(&s);
}

static void scribbles_on_shared_memory_harm_no_other_job(void **)
{
    scene s = set_the_scene();
    rogue *r = start_rank("rogue", 4, SURELY);
    for (int round = 0; round < campaign(30); round++) {
        rogue_scribble(r);
        rogue_say(r, CKPT__MESSAGE(REQUEST));
        save_while_scribbling(r);
        assert_true(rogue_hear(r, CKPT_CMD_SAVED, SURELY));
        if (round % 10 == 0)
            RUN_JSON("ckpt", "status", "--json");
    }
    rogue_leave(r);
    end_the_scene(&s);
}

static void memory_that_could_shrink_is_refused(void **)
{
    scene s = set_the_scene();
    rogue *r = rogue_new("rogue");
    int unsealed = memfd_create("unsealed", MFD_CLOEXEC);
    assert_int_equal(ftruncate(unsealed, 4L * CKPT__SLAB), 0);
    assert_int_not_equal(dup2(unsealed, r->staging.descriptor), -1);
    close(unsealed);
    rogue_join(r);
    assert_true(rogue_hear(r, CKPT_CMD_FAILED, SURELY));
    rogue_leave(r);
    end_the_scene(&s);
}

/* They all stay stalled until the job has saved again, so it waited for none of them. */
static void stalled_clients_hold_up_no_other_job(void **)
{
    scene s = set_the_scene();
    rogue *stalled[16];
    for (size_t i = 0; i < CKPT__COUNT(stalled); i += 4) {
        rogue_write(stalled[i] = rogue_new("rogue"), "\0\0\0\x10 a part of a frame", 20);
        rogue_begin_capture(stalled[i + 1] = start_rank(text("saving%zu", i), 4, SURELY));
        stalled[i + 2] = start_rank(text("resuming%zu", i), 2, SURELY);
        stalled[i + 3] = rogue_new("rogue");
        for (int unread = 0; unread < 200; unread++)
            rogue_say(stalled[i + 3], CKPT__MESSAGE(DUMP_ALL));
    }
    expect_more_saves(&s);
    RUN_OK("ckpt-request", "job");
    RUN_OK("testjob", "--name=newcomer", "--steps=1");
    for (size_t i = 0; i < CKPT__COUNT(stalled); i++)
        rogue_leave(stalled[i]);
    end_the_scene(&s);
}

TEST_MAIN(PROOF(rubbish_ends_only_its_own_connection),
          PROOF(messages_out_of_turn_harm_no_other_job),
          PROOF(scribbles_on_shared_memory_harm_no_other_job),
          PROOF(memory_that_could_shrink_is_refused), PROOF(stalled_clients_hold_up_no_other_job))
