#include "bench/scale/ranks.h"

#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/common/bench.h"
#include "libckpt/wire/link.h"
#include "libckpt/wire/staging.h"

typedef struct {
    ckpt__link *link;
    ckpt__staging staging;
    uint32_t number, stage;
    size_t bytes;
    bool gone;
} light_rank;

static void say(light_rank *r, const ckpt__message *message)
{
    check(ckpt__link_send(r->link, message));
}

static void join(light_rank *r, const cluster *c, const char *host)
{
    ckpt__join said = {.job = JOB,
                       .launch = "simulated",
                       .host = host,
                       .listen = "127.0.0.1",
                       .rank = r->number,
                       .size = c->hosts * c->ranks_per_host,
                       .pid = getpid(),
                       .timeout = 300,
                       .every = "off"};
    check(ckpt__staging_create(&r->staging));
    check(ckpt__staging_grow(&r->staging, 1));
    check(ckpt__link_open(c->store, &r->link));
    check(ckpt__link_send_with(r->link, CKPT__MESSAGE(JOIN, .join = said), r->staging.descriptor));
}

static void send_layout(light_rank *r)
{
    ckpt__layout *layout = ckpt__layout_new();
    ckpt_buffer *packed = ckpt_buffer_new();
    ckpt__entry entry = {.name = "state", .type = CKPT_BYTE, .count = r->bytes, .bytes = r->bytes};
    check_system(layout && packed, "memory");
    check(ckpt__layout_add(layout, &entry));
    check(ckpt__layout_pack(layout, packed));
    say(r, CKPT__MESSAGE(LAYOUT, .answer = {.data = packed}));
    ckpt__layout_release(layout);
    ckpt_buffer_free(packed);
}

static void vote(light_rank *r, ckpt__stage stage)
{
    r->stage = stage;
    if (stage == CKPT__STAGE_APPLY)
        send_layout(r);
    say(r, CKPT__MESSAGE(VOTE, .vote = {r->number, stage}));
}

/* Every chunk differs from all others and from its last self, and yet is quick to write. */
static void capture_if_asked(light_rank *r)
{
    ckpt__page *page = r->staging.page;
    uint64_t gate = atomic_load(&page->gate), target = ckpt__gate_target(gate);
    if (gate == CKPT__GATE_CLOSED || target <= atomic_load(&page->steps))
        return;
    atomic_store(&page->steps, target);
    for (size_t at = 0; at < r->bytes; at += CKPT__CHUNK)
        memcpy(r->staging.slabs[0] + at, (uint64_t[]){r->number, target, at}, 3 * sizeof(uint64_t));
    ckpt__key key = {target, 0};
    say(r, CKPT__MESSAGE(CAPTURE, .capture = {key, (int64_t)target, CKPT__BY_ROUND}));
    say(r, CKPT__MESSAGE(SLAB));
    say(r, CKPT__MESSAGE(CAPTURED, .written = {key}));
}

static void hear(light_rank *r, const ckpt__message *message)
{
    uint32_t command = message->command;
    if (command == CKPT_CMD_FAILED)
        die("rank %u: %s", r->number, message->result.text);
    else if (command == CKPT_CMD_JOINED)
        vote(r, CKPT__STAGE_OFFER);
    else if (command == CKPT_CMD_VERDICT && r->stage != CKPT__STAGE_APPLY)
        vote(r, r->stage == CKPT__STAGE_OFFER ? CKPT__STAGE_LOAD : CKPT__STAGE_APPLY);
    else if (command == CKPT_CMD_PUBLISH)
        capture_if_asked(r);
    else if (command == CKPT_CMD_SAVED && message->saved.stop)
        say(r, CKPT__MESSAGE(LEAVE));
    r->gone = command == CKPT_CMD_LEFT;
}

static void serve(light_rank *ranks, struct pollfd *watched, size_t count)
{
    for (size_t present = count; present > 0;) {
        check_system(poll(watched, count, -1) > 0, "poll");
        for (size_t i = 0; i < count; i++) {
            if (!watched[i].revents)
                continue;
            ckpt__message message;
            check(ckpt__link_receive(ranks[i].link, &message));
            hear(&ranks[i], &message);
            ckpt__message_clear(&message);
            if (ranks[i].gone) {
                ckpt__link_close(ranks[i].link);
                watched[i].fd = -1;
                present--;
            }
        }
    }
}

void run_host(const cluster *c, uint32_t host)
{
    char *name = format("host%u", host);
    check_system(unshare(CLONE_NEWUTS) == 0 && sethostname(name, strlen(name)) == 0,
                 "taking a host name");
    light_rank *ranks = calloc(c->ranks_per_host, sizeof *ranks);
    struct pollfd *watched = calloc(c->ranks_per_host, sizeof *watched);
    if (!ranks || !watched)
        die("out of memory");
    for (uint32_t i = 0; i < c->ranks_per_host; i++) {
        ranks[i] = (light_rank){.number = host * c->ranks_per_host + i, .bytes = c->bytes};
        join(&ranks[i], c, name);
        watched[i] = (struct pollfd){ckpt__link_descriptor(ranks[i].link), POLLIN, 0};
    }
    serve(ranks, watched, c->ranks_per_host);
    free(watched);
    free(ranks);
    free(name);
}
