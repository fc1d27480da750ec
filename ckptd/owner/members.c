/* Keeps a seat for each rank.
 *
 *   ABSENT   --JOIN-->                      PRESENT
 *   PRESENT  --its host is lost-->          ABSENT, until it joins again or time runs out
 *   PRESENT  --LEAVE-->  LEAVING  --LEFT--> GONE
 *   PRESENT  --it dies-->                   GONE, which fails the launch */
#include <math.h>
#include <string.h>

#include "ckptd/owner/internal.h"
#include "libckpt/data/units.h"

static void reseat(owner *o, seat *s, seat_state state)
{
    o->seated[s->state]--;
    o->seated[s->state = state]++;
}

seat *members_seat(const peer *p, uint32_t rank)
{
    const owner *o = p->owner;
    return rank < o->join->size && o->seats[rank].member == p ? &o->seats[rank] : nullptr;
}

bool members_complete(const owner *o)
{
    return o->seated[SEAT_ABSENT] == 0 && !o->host_gone;
}

static bool is_missing(const owner *o, uint32_t rank, bool silent)
{
    return rank < o->join->size &&
           (silent ? !o->seats[rank].voted : o->seats[rank].state == SEAT_ABSENT);
}

char *members_missing(const owner *o, bool silent, char text[RANKS_TEXT])
{
    char list[RANKS_TEXT - sizeof "ranks "] = "";
    size_t length = 0, count = 0;
    for (uint32_t first = 0, last = 0; first < o->join->size; first = ++last) {
        if (!is_missing(o, first, silent))
            continue;
        while (is_missing(o, last + 1, silent))
            last++;
        count += last - first + 1;
        if (length + 32 > sizeof list) {
            memcpy(list + length, ", ...", sizeof ", ...");
            break;
        }
        length +=
            (size_t)snprintf(list + length, sizeof list - length,
                             first == last ? "%s%u" : "%s%u-%u", length ? ", " : "", first, last);
    }
    snprintf(text, RANKS_TEXT, "rank%s %s", count == 1 ? "" : "s", list);
    return text;
}

/* It must be the truth about the rank's captures, so it waits for a commit under way. */
static bool may_answer_joins(const owner *o)
{
    return o->tenure.state == OWNING && !o->saving.committing;
}

static void answer_join(owner *o, uint32_t rank)
{
    ckpt__joined joined = o->saving.committed;
    joined.rank = rank;
    joined.session = o->session;
    o->seats[rank].joined_owed = false;
    channel_send(o->seats[rank].member->channel, CKPT__MESSAGE(JOINED, .joined = joined));
}

static bool belongs(const owner *o, const ckpt__join *join)
{
    if (!o->seats || o->tenure.state > OWNING || join->rank >= join->size ||
        strcmp(join->launch, o->join->launch) != 0)
        return false;
    if (join->session != 0)
        return join->session == o->session && join->size == o->join->size;
    return o->join->session == 0 && !o->resumed && !o->ending &&
           (join->rank >= o->join->size || o->seats[join->rank].state == SEAT_ABSENT);
}

static void enrol(peer *p, const ckpt__join *join)
{
    p->member = true;
    p->owner->member_count++;
    snprintf(p->host, sizeof p->host, "%s", join->host);
    const ckpt__failure *failure = &p->owner->failure;
    if (failure->code != CKPT_OK)
        channel_send(p->channel,
                     CKPT__MESSAGE(FAILED, .result = {failure->code, 0, failure->text}));
}

static void take_seat(peer *p, const ckpt__join *join)
{
    owner *o = p->owner;
    seat *s = &o->seats[join->rank];
    if (s->member && s->member != p)
        owner_drop_peer(s->member, "its ckptd was replaced");
    *s = (seat){.member = p, .state = s->state, .joined_owed = true};
    reseat(o, s, SEAT_PRESENT);
    if (ckpt__key_compare(join->captured, o->saving.lost_through) > 0)
        o->saving.lost_through = join->captured;
    if (may_answer_joins(o))
        answer_join(o, join->rank);
    else
        o->joins_owed = true;
}

void members_on_join(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    const ckpt__join *join = &message->join;
    if (!belongs(o, join)) {
        owner_drop_peer(p, "it has ranks of another launch");
        return;
    }
    if (!p->member)
        enrol(p, join);
    if (join->size == o->join->size)
        take_seat(p, join);
    else
        owner_fail(o, ckpt__fail(CKPT_ERANK, "%s: rank 0 counts %u ranks, and rank %u counts %u",
                                 o->name, o->join->size, join->rank, join->size));
}

void members_on_leave(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    seat *s = members_seat(p, message->leave.rank);
    if (!s || s->state != SEAT_PRESENT)
        return;
    bool lost = message->leave.lost;
    reseat(o, s, lost ? SEAT_GONE : SEAT_LEAVING);
    /* After the last snapshot of a launch, its launcher may well kill the slower ranks. */
    if (lost && o->failure.code == CKPT_OK && !o->concluded) {
        owner_fail(o, ckpt__fail(CKPT_ERANK, "%s: rank %u on host %s ended without ckpt_close",
                                 o->name, message->leave.rank, p->host));
        owner_emit(o, "rank lost", 0, p->pulse.step, o->failure.text);
    }
    o->ending = true;
    /* Rank 0 keeps the owner's host alive, and the last rank sees the store come to rest. */
    if (!lost && message->leave.rank != 0 && o->seated[SEAT_PRESENT] > 0) {
        reseat(o, s, SEAT_GONE);
        channel_send(p->channel, CKPT__MESSAGE(LEFT, .leave = message->leave));
    }
}

static size_t vacate_seats(peer *p)
{
    owner *o = p->owner;
    size_t present = 0;
    for (seat *s = o->seats; s < o->seats + o->join->size; s++) {
        if (s->member != p)
            continue;
        present += s->state == SEAT_PRESENT;
        o->host_gone |= s->state != SEAT_PRESENT;
        o->resumption.votes -= s->voted;
        reseat(o, s, s->state == SEAT_PRESENT ? SEAT_ABSENT : SEAT_GONE);
        *s = (seat){.state = s->state};
    }
    return present;
}

void members_lost(peer *p, const char *why)
{
    owner *o = p->owner;
    p->member = false;
    o->member_count--;
    size_t present = vacate_seats(p);
    snprintf(o->lost, sizeof o->lost, "host %s was lost: %.100s", p->host, why);
    requests_host_lost(p);
    saves_host_lost(o);
    if (present == 0)
        return;
    if (o->failure.code == CKPT_OK && o->resumed)
        owner_emit(o, "rank lost", 0, p->pulse.step, o->lost);
    bool resuming = o->resumption.stage != CKPT__STAGE_OFFER || o->resumption.decided;
    if (o->seats[0].state == SEAT_ABSENT || (!o->resumed && resuming))
        owner_fail(o, ckpt__fail(CKPT_ERANK, "%s: %s", o->name, o->lost));
    else if (o->resumed && o->failure.code == CKPT_OK)
        o->deadline = fmin(o->deadline, ckptd_now(o->daemon) + ckptd_patience(o->join->timeout));
}

/* Once the launch is ending, those who stay away may simply have closed the job. */
static void await_returning_ranks(owner *o)
{
    char ranks[RANKS_TEXT], time[CKPT__UNIT_TEXT];
    if (o->seated[SEAT_ABSENT] == 0 || o->ending) {
        o->deadline = INFINITY;
    } else if (ckptd_now(o->daemon) < o->deadline) {
        owner_wake_at(o, o->deadline);
    } else {
        owner_fail(o, ckpt__fail(CKPT_ERANK, "%s: %s; %s did not return within %s", o->name,
                                 o->lost, members_missing(o, false, ranks),
                                 ckpt__format_duration(ckptd_patience(o->join->timeout), time)));
        owner_wake_at(o, 0);
    }
}

static void let_leave(owner *o, uint32_t rank)
{
    seat *s = &o->seats[rank];
    if (s->state != SEAT_LEAVING)
        return;
    reseat(o, s, SEAT_GONE);
    channel_send(s->member->channel, CKPT__MESSAGE(LEFT, .leave = {.rank = rank}));
}

void members_advance(owner *o)
{
    if (!o->seats)
        return;
    if (o->joins_owed && may_answer_joins(o)) {
        o->joins_owed = false;
        for (uint32_t rank = 0; rank < o->join->size; rank++)
            if (o->seats[rank].joined_owed)
                answer_join(o, rank);
    }
    if (o->resumed && o->failure.code == CKPT_OK)
        await_returning_ranks(o);
    if (o->seated[SEAT_PRESENT] > 0 && o->rounds.state == ROUND_IDLE && saves_at_rest(o) &&
        upkeep_at_rest(o))
        let_leave(o, 0);
}

void members_say_farewell(owner *o)
{
    for (uint32_t rank = 0; rank < o->join->size; rank++)
        let_leave(o, rank);
}
