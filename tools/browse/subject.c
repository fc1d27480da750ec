#include "tools/browse/subject.h"

#include <limits.h>

#include "libckpt/data/units.h"
#include "tools/common/target.h"
#include "tools/common/text.h"

static int open_snapshot(const request *asked, const char *parameter, ckpt_snapshot **snapshot)
{
    const char *text;
    target aim = {};
    int rc = request_need(asked, parameter, &text);
    if (rc == CKPT_OK && (rc = target_parse(asked->store, text, &aim)) == CKPT_OK)
        rc = ckpt_snapshot_open(asked->store, aim.name, aim.seq, snapshot);
    target_close(&aim);
    return rc;
}

static int read_rank(const request *asked, int *rank)
{
    const char *text = request_value(asked, "rank");
    uint64_t number = 0;
    if (text && (ckpt__parse_count(text, &number) < 0 || number > INT_MAX))
        return ckpt__fail(CKPT_EINVAL, "'%.60s' is no rank; they count from 0", text);
    *rank = text ? (int)number : CKPT_ALL_RANKS;
    return CKPT_OK;
}

static int open_region(subject *self, ckpt_snapshot *snapshot, const char *region)
{
    int rc = ckpt_view_open(snapshot, region, self->rank, &self->view);
    if (rc < 0 || !self->view->per_rank)
        return rc;
    self->rank = (int)self->view->ranks[0];
    ckpt_view_close(self->view);
    return ckpt_view_open(snapshot, region, self->rank, &self->view);
}

static int narrow(const request *asked, subject *self)
{
    const char *field = request_value(asked, "field");
    int rc = CKPT_OK;
    if (field) {
        ckpt_view *whole = self->view;
        rc = ckpt_view_field(whole, field, &self->view);
        ckpt_view_close(whole);
    }
    if (rc < 0 || (rc = ckpt_view_describe(self->view, &self->info)) < 0)
        return rc;
    return ckpt_view_slice(self->view, request_value(asked, "slice"), self->ranges);
}

int subject_open(const request *asked, const char *parameter, subject *self)
{
    *self = (subject){.info.struct_size = sizeof self->info};
    const char *region;
    ckpt_snapshot *snapshot = nullptr;
    int rc;
    if ((rc = request_need(asked, "region", &region)) == CKPT_OK &&
        (rc = read_rank(asked, &self->rank)) == CKPT_OK &&
        (rc = open_snapshot(asked, parameter, &snapshot)) == CKPT_OK &&
        (rc = open_region(self, snapshot, region)) == CKPT_OK)
        rc = narrow(asked, self);
    ckpt_snapshot_close(snapshot);
    return rc;
}

void subject_close(subject *self)
{
    ckpt_view_close(self->view);
    self->view = nullptr;
}

int subject_serve(request *asked, int (*reply)(request *asked, subject *self))
{
    subject self;
    int rc = subject_open(asked, "snapshot", &self);
    if (rc == CKPT_OK)
        rc = reply(asked, &self);
    subject_close(&self);
    return rc;
}

uint64_t subject_count(const subject *self)
{
    uint64_t count = 1;
    for (size_t i = 0; i < self->info.ndims; i++)
        count *= self->ranges[i].count;
    return count;
}

json_t *subject_ranges_json(const subject *self)
{
    json_t *list = json_array();
    for (const ckpt_range *range = self->ranges; range < self->ranges + self->info.ndims; range++)
        text_json_append(&list, json_pack("{sI sI sI sb}", "start", (json_int_t)range->start,
                                          "count", (json_int_t)range->count, "step",
                                          (json_int_t)range->step, "single", range->single));
    return list;
}
