/* CKPT_KEEP, once read. */
#ifndef CKPTD_RULES_RETENTION_POLICY_H
#define CKPTD_RULES_RETENTION_POLICY_H

#include "ckptd/rules/retention.h"

/* Zero stands for a part that was not given. */
struct retention {
    uint64_t newest; /* UINT64_MAX: all */
    uint64_t every_steps;
    double every_seconds;
    uint64_t cap;
};

#endif
