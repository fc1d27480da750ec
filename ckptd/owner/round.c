#include "ckptd/owner/round.h"

#include <string.h>

static void add_label(wish *w, const char *label)
{
    size_t length = strlen(w->label);
    if (label && *label && strcmp(w->label, label) != 0)
        snprintf(w->label + length, sizeof w->label - length, "%s%s", length ? ", " : "", label);
}

void round_wish(rounds *r, const ckpt__request *request)
{
    wish *w = &r->next;
    if (!w->wanted || (request->stop && !w->stop))
        snprintf(w->reason, sizeof w->reason, "%s",
                 request->reason && *request->reason ? request->reason : "request");
    add_label(w, request->label);
    w->wanted = true;
    w->stop |= request->stop;
    w->suspend |= request->suspend;
}

void round_open(rounds *r, size_t hosts)
{
    *r = (rounds){.state = ROUND_COUNTING, .current = r->next, .counts_due = hosts, .target = 1};
}

bool round_count(rounds *r, uint64_t highest)
{
    if (highest >= r->target)
        r->target = highest + 1;
    if (--r->counts_due > 0)
        return false;
    r->state = ROUND_PUBLISHED;
    return true;
}

bool round_owns(const rounds *r, uint64_t steps)
{
    return r->state == ROUND_PUBLISHED && !r->spoiled && r->target == steps;
}

void round_close(rounds *r, bool again)
{
    const wish *w = &r->current;
    if (again)
        round_wish(
            r, &(ckpt__request){
                   .stop = w->stop, .suspend = w->suspend, .label = w->label, .reason = w->reason});
    r->state = ROUND_IDLE;
}
