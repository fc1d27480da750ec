/* The values that a request is about, from its parameters region, rank, field and slice. */
#ifndef TOOLS_BROWSE_SUBJECT_H
#define TOOLS_BROWSE_SUBJECT_H

#include "reader/view.h"
#include "tools/browse/request.h"

typedef struct {
    ckpt_view *view;
    ckpt_view_info info;
    int rank; /* a region that each rank has of its own is the lowest one's, unless one is named */
    ckpt_range ranges[CKPT_AXES_MAX];
} subject;

/* In the snapshot that `parameter` names. Close the subject, after an error too. */
int subject_open(const request *asked, const char *parameter, subject *self);
void subject_close(subject *self);

/* Opens the subject in the parameter "snapshot", and has `reply` answer. */
int subject_serve(request *asked, int (*reply)(request *asked, subject *self));

uint64_t subject_count(const subject *self);
json_t *subject_ranges_json(const subject *self);

#endif
