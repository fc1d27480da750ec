#include "libckpt/wire/page.h"

#include <stdckdint.h>
#include <string.h>

#include "libckpt/data/error.h"

int ckpt__rules_pack(const ckpt__rules *rules, ckpt_buffer *buffer)
{
    int rc = ckpt_pack(buffer, &rules->signals, 1, CKPT_UINT64);
    if (rc == CKPT_OK)
        rc = ckpt_pack(buffer, &rules->recopy, 1, CKPT_BOOL);
    for (uint32_t i = 0; rc == CKPT_OK && i < rules->count; i++) {
        int64_t rule[] = {rules->steps[i].step, rules->steps[i].repeat, rules->steps[i].stop};
        rc = ckpt_pack(buffer, rule, CKPT__COUNT(rule), CKPT_INT64);
    }
    return rc;
}

int ckpt__rules_unpack(ckpt_buffer *buffer, ckpt__rules *rules)
{
    memset(rules, 0, sizeof *rules);
    int rc = ckpt_unpack_exact(buffer, &rules->signals, 1, CKPT_UINT64);
    if (rc == CKPT_OK)
        rc = ckpt_unpack_exact(buffer, &rules->recopy, 1, CKPT_BOOL);
    for (; rc == CKPT_OK && ckpt_buffer_unread(buffer) > 0; rules->count++) {
        if (rules->count == CKPT__STEP_RULES_MAX)
            return ckpt__fail(CKPT_ELIMIT, "more than %d rules on steps", CKPT__STEP_RULES_MAX);
        int64_t rule[3] = {};
        rc = ckpt_unpack_exact(buffer, rule, CKPT__COUNT(rule), CKPT_INT64);
        rules->steps[rules->count].step = rule[0];
        rules->steps[rules->count].repeat = rule[1] != 0;
        rules->steps[rules->count].stop = rule[2] != 0;
    }
    return rc;
}

bool ckpt__rules_equal(const ckpt__rules *a, const ckpt__rules *b)
{
    bool equal = a->signals == b->signals && a->count == b->count;
    for (uint32_t i = 0; equal && i < a->count; i++)
        equal = a->steps[i].step == b->steps[i].step && a->steps[i].repeat == b->steps[i].repeat &&
                a->steps[i].stop == b->steps[i].stop;
    return equal;
}

static int64_t next_multiple(int64_t step, int64_t period)
{
    int64_t past = step % period, next = 0;
    return ckd_add(&next, step, past < 0 ? -past : period - past) ? INT64_MAX : next;
}

int64_t ckpt__rules_next(const ckpt__rules *rules, int64_t step, bool stopping)
{
    int64_t first = INT64_MAX;
    for (uint32_t i = 0; i < rules->count && i < CKPT__STEP_RULES_MAX; i++) {
        int64_t due = rules->steps[i].step;
        if (rules->steps[i].repeat && due > 0)
            due = next_multiple(step, due);
        if (due > step && due < first && (rules->steps[i].stop || !stopping))
            first = due;
    }
    return first;
}
