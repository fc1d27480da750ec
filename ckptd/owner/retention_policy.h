/* CKPT_KEEP, once read. */
#ifndef CKPTD_OWNER_RETENTION_POLICY_H
#define CKPTD_OWNER_RETENTION_POLICY_H

#include "ckptd/owner/retention.h"

/* Zero stands for a part that was not given. */
struct retention {
    uint64_t newest; /* UINT64_MAX: all */
    uint64_t every_steps;
    double every_seconds;
    uint64_t cap;
};

#endif
