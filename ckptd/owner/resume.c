/* Picks the snapshot that all ranks resume, and counts their votes at each stage. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ckptd/owner/internal.h"
#include "libckpt/data/units.h"
#include "store/reader.h"

enum { STILL_LOOKING = 1 };

static const store_catalog *catalog_of(const owner *o)
{
    return store_owner_catalog(o->tenure.store);
}

/* Damage may be mended by an older snapshot, so any other error outranks it. */
static void note_vote(owner *o, const ckpt__vote *vote)
{
    ckpt__failure *worst = &o->resumption.worst;
    if (vote->code >= 0)
        return;
    if (worst->code == CKPT_EDAMAGED && vote->code != CKPT_EDAMAGED)
        worst->code = CKPT_OK;
    ckpt__set_error(0, "%s", vote->text);
    if (o->join->size > 1)
        ckpt__add_context("rank %u", vote->rank);
    ckpt__failure_set(worst, vote->code, ckpt_error());
}

void resume_on_vote(peer *p, ckpt__message *message)
{
    owner *o = p->owner;
    resumption *r = &o->resumption;
    const ckpt__vote *vote = &message->vote;
    seat *s = members_seat(p, vote->rank);
    if (!s || s->voted || o->resumed || vote->stage > CKPT__STAGE_APPLY ||
        (r->votes > 0 && vote->stage != r->stage) ||
        (vote->stage != CKPT__STAGE_OFFER && !r->decided)) {
        owner_fail(o, ckpt__fail(CKPT_ERANK,
                                 "%s: rank %u is out of step with the others in "
                                 "ckpt_resume",
                                 o->name, vote->rank));
        return;
    }
    if (r->votes++ == 0 && vote->stage == CKPT__STAGE_OFFER)
        o->deadline = ckptd_now(o->daemon) + o->join->timeout;
    r->stage = vote->stage;
    s->voted = true;
    note_vote(o, vote);
    int rc = coverage_add(&r->coverage, vote->blocks);
    ckpt__failure_set(&r->worst, rc, ckpt_error());
}

static void pronounce(owner *o, ckpt__verdict verdict)
{
    resumption *r = &o->resumption;
    owner_broadcast(o, CKPT__MESSAGE(VERDICT, .verdict = verdict));
    for (uint32_t rank = 0; rank < o->join->size; rank++)
        o->seats[rank].voted = false;
    coverage_clear(&r->coverage);
    r->votes = 0;
    r->worst.code = CKPT_OK;
    o->deadline = INFINITY;
}

static void refuse(owner *o, int rc)
{
    pronounce(o, (ckpt__verdict){.code = rc, .text = ckpt_error()});
}

static void pass_over(owner *o, uint64_t seq, const char *state, const char *problem)
{
    resumption *r = &o->resumption;
    ckpt__set_error(0, "%s@%" PRIu64 " is %s: %s", o->name, seq, state, problem);
    ckpt__failure_set(&r->damage, CKPT_EDAMAGED, ckpt_error());
    owner_log(o, CKPT_LOG_WARNING, "%s; falling back to an older snapshot", ckpt_error());
    owner_emit(o, "damaged", seq, 0, ckpt_error());
    r->rejected = seq;
}

static void ignore_damage(void *, const store_damage *)
{
}

/* The file may have been put back from a copy since it was marked. */
static int verify_offer(void *context)
{
    owner *o = context;
    store_reader *reader = nullptr;
    int rc = store_reader_open(o->tenure.job, o->resumption.offer, &reader);
    if (rc == CKPT_OK)
        rc = store_reader_verify(reader, ignore_damage, nullptr);
    store_reader_close(reader);
    if (rc == CKPT_OK)
        store_mark(o->tenure.store, o->resumption.offer, 0, STORE_DAMAGED, nullptr);
    return rc;
}

static void on_offer_verified(void *context, int rc)
{
    owner *o = context;
    resumption *r = &o->resumption;
    if (rc == CKPT_OK)
        r->cleared = r->offer;
    else if (rc == CKPT_EDAMAGED)
        pass_over(o, r->offer, "damaged", ckpt_error());
    else
        refuse(o, rc);
    owner_advance(o);
}

static int unreadable(const owner *o, const store_snapshot *snapshot)
{
    return ckpt__fail(snapshot->status, "cannot resume %s@%" PRIu64 ": %s", o->name,
                      snapshot->info.seq, snapshot->problem);
}

static int choose_newest_sound(owner *o)
{
    resumption *r = &o->resumption;
    const store_catalog *catalog = catalog_of(o);
    for (const store_snapshot *s = nullptr; (s = store_catalog_next(catalog, s));) {
        r->offer = s->info.seq;
        if (r->rejected && r->offer >= r->rejected)
            continue;
        if (s->status == CKPT_EDAMAGED)
            pass_over(o, r->offer, "damaged", s->problem);
        else if (s->status != CKPT_OK)
            return unreadable(o, s);
        else if (s->marks & STORE_SUSPECT)
            pass_over(o, r->offer, "suspect", "the program kept crashing just after loading it");
        else if (!(s->marks & STORE_DAMAGED) || r->cleared == r->offer)
            return CKPT_OK;
        else {
            task_start(o->daemon, &o->disk, verify_offer, on_offer_verified, o);
            return STILL_LOOKING;
        }
    }
    r->offer = 0;
    if (catalog->emptied)
        return ckpt__fail(CKPT_EDAMAGED, "%s: %s; `ckpt-restart --fresh` starts anew", o->name,
                          catalog->problem);
    if (r->damage.code == CKPT_OK)
        return CKPT_OK;
    return ckpt__fail(CKPT_EDAMAGED,
                      "%s has no sound snapshot to resume. %s. See `ckpt verify %s`; "
                      "`ckpt-restart --fresh` starts anew",
                      o->name, r->damage.text, o->name);
}

/* A snapshot that was asked for by its number has no stand-in. */
static int choose_named(owner *o)
{
    resumption *r = &o->resumption;
    const store_snapshot *s = store_catalog_find(catalog_of(o), o->join->from_seq);
    r->offer = o->join->from_seq;
    if (!s)
        return ckpt__fail(CKPT_ENOENT, "there is no snapshot %s@%" PRIu64 "; see `ckpt ls %s`",
                          o->name, r->offer, o->name);
    if (r->damage.code != CKPT_OK)
        return ckpt__fail(CKPT_EDAMAGED, "%s", r->damage.text);
    return s->status == CKPT_OK ? CKPT_OK : unreadable(o, s);
}

static int choose(owner *o)
{
    resumption *r = &o->resumption;
    const ckpt__join *join = o->join;
    const store_catalog *catalog = catalog_of(o);
    bool directed = (join->fresh || join->from_seq) &&
                    (!*join->from_once || strcmp(join->from_once, catalog->once) != 0);
    r->named = directed && !join->fresh;
    r->new_run = directed || store_catalog_finished(catalog);
    r->offer = 0;
    return r->named ? choose_named(o) : r->new_run ? CKPT_OK : choose_newest_sound(o);
}

static void make_offer(owner *o)
{
    resumption *r = &o->resumption;
    int rc = choose(o);
    if (rc < 0)
        refuse(o, rc);
    if (rc != CKPT_OK)
        return;
    const store_catalog *catalog = catalog_of(o);
    if (catalog->problem && !r->decided)
        owner_log(o, CKPT_LOG_WARNING, "%s: %s", o->name, catalog->problem);
    const store_info *info =
        r->offer ? &store_catalog_find(catalog, r->offer)->info : &(store_info){};
    r->decided = true;
    r->step = info->step;
    pronounce(o,
              (ckpt__verdict){CKPT_OK, nullptr, r->offer, info->step, info->ranks, info->command});
}

static int mark_damaged(void *context)
{
    owner *o = context;
    resumption *r = &o->resumption;
    return store_mark(o->tenure.store, r->offer, STORE_DAMAGED, 0, r->worst.text);
}

/* Without the mark, the next resume finds the damage again. */
static void on_marked_damaged(void *context, int)
{
    owner *o = context;
    resumption *r = &o->resumption;
    if (r->named)
        ckpt__failure_set(&r->damage,
                          ckpt__fail(CKPT_EDAMAGED, "%s@%" PRIu64 " is damaged: %s", o->name,
                                     r->offer, r->worst.text),
                          ckpt_error());
    else
        pass_over(o, r->offer, "damaged", r->worst.text);
    refuse(o, CKPT_EDAMAGED);
    owner_advance(o);
}

static int begin_run(void *context)
{
    owner *o = context;
    return store_begin_run(o->tenure.store, o->resumption.offer, o->join->from_once);
}

static void start_running(owner *o, bool after_finished_run)
{
    resumption *r = &o->resumption;
    if (r->offer)
        owner_log(o, CKPT_LOG_INFO, "resumed %s@%" PRIu64 " at step %" PRId64, o->name, r->offer,
                  r->step);
    else
        owner_log(o, CKPT_LOG_INFO, "starting %s fresh: %s", o->name,
                  !r->new_run          ? "no snapshot yet"
                  : after_finished_run ? "its last run finished"
                                       : "as asked");
    owner_emit(o, r->offer ? "restored" : "started", r->offer, r->step, nullptr);
    o->resumed = true;
    triggers_start(o->triggers, owner_clock(o), r->step);
    requests_keep_triggers(o);
    requests_publish(o, 0);
    pronounce(o, (ckpt__verdict){});
}

static void on_run_begun(void *context, int rc)
{
    owner *o = context;
    if (rc == CKPT_OK)
        start_running(o, !o->join->fresh);
    else
        refuse(o, rc);
    owner_advance(o);
}

static void conclude_stage(owner *o)
{
    resumption *r = &o->resumption;
    bool applying = r->stage == CKPT__STAGE_APPLY;
    int covered = coverage_check(&r->coverage);
    ckpt__failure_set(&r->worst, covered, ckpt_error());
    if (r->stage == CKPT__STAGE_OFFER)
        make_offer(o);
    else if (r->worst.code == CKPT_EDAMAGED && r->offer && !applying)
        task_start(o->daemon, &o->disk, mark_damaged, on_marked_damaged, o);
    else if (r->worst.code != CKPT_OK)
        refuse(o, ckpt__fail(r->worst.code, "%s", r->worst.text));
    else if (r->stage == CKPT__STAGE_LOAD && o->tenure.said_session == 0)
        o->loaded = true; /* the verdict waits for a heartbeat that says so */
    else if (!applying)
        pronounce(o, (ckpt__verdict){});
    else if (r->new_run)
        task_start(o->daemon, &o->disk, begin_run, on_run_begun, o);
    else
        start_running(o, false);
}

static void give_up(owner *o)
{
    char ranks[RANKS_TEXT], time[CKPT__UNIT_TEXT];
    members_missing(o, true, ranks);
    if (o->ending)
        owner_fail(o, ckpt__fail(CKPT_ERANK, "%s: a rank closed the job before %s had resumed",
                                 o->name, ranks));
    else
        owner_fail(
            o, ckpt__fail(
                   CKPT_ETIMEOUT,
                   "%s: %s of %u did not reach ckpt_resume within %s. " ADVICE_ON_ABSENT_RANKS,
                   o->name, ranks, o->join->size, ckpt__format_duration(o->join->timeout, time)));
}

void resume_advance(owner *o)
{
    if (o->resumption.votes == 0 || o->disk.running || o->failure.code != CKPT_OK)
        return;
    if (o->resumption.votes == o->join->size)
        conclude_stage(o);
    else if (o->ending || ckptd_now(o->daemon) >= o->deadline)
        give_up(o);
    else
        owner_wake_at(o, o->deadline);
}

bool owner_recall(const store_catalog *catalog, uint64_t session, ckpt__joined *committed)
{
    const store_info *last = store_catalog_last_of(catalog, session);
    if (last)
        *committed = (ckpt__joined){.session = session,
                                    .seq = last->seq,
                                    .committed = {last->step_calls, last->save_calls},
                                    .stop = last->stop};
    return last && (last->stop || last->final);
}

void resume_after_takeover(owner *o)
{
    const store_info *last = store_catalog_last_of(catalog_of(o), o->session);
    int64_t step = last ? last->step : 0;
    o->concluded = owner_recall(catalog_of(o), o->session, &o->saving.committed);
    o->ending |= o->concluded || (o->join->wishes & CKPT__ENDING);
    o->saving.carried_from =
        o->join->durable > o->saving.committed.seq ? o->join->durable : o->saving.committed.seq;
    o->resumed = true;
    o->deadline = ckptd_now(o->daemon) + ckptd_patience(o->join->timeout);
    snprintf(o->lost, sizeof o->lost, "its ckptd on host %s was restarted", o->daemon->host);
    triggers_start(o->triggers, owner_clock(o), step);
}
