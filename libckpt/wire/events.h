/* What can happen to a job. An event is a line of JSON, in EVENT and in the job's log. */
#ifndef CKPT_WIRE_EVENTS_H
#define CKPT_WIRE_EVENTS_H

/* clang-format off */
#define CKPT__EVENTS(X)                                                                           \
    X("started") X("restored") X("requested") X("captured") X("committed") X("failed")            \
    X("pruned") X("damaged") X("rank lost") X("stopped") X("finished")
/* clang-format on */

#endif
