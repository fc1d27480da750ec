/* Those who wait for events. Each is sent one at a time and says when it is done with it, so a slow
 * one costs ckptd a bounded queue and nothing else. */
#ifndef CKPTD_REGISTRY_SUBSCRIPTIONS_H
#define CKPTD_REGISTRY_SUBSCRIPTIONS_H

#include "ckptd/registry/describe.h"

/* Takes the channel and the SUBSCRIBE, and answers it. */
void subscriptions_add(ckptd *daemon, channel *c, ckpt__message *subscribe);

void subscriptions_notify(ckptd *daemon, const char *job, json_t *event);

/* Arrays, in order of id, of what concerns `job`, or any job if that is nullptr. */
json_t *subscriptions_describe(const ckptd *daemon, const char *job);
json_t *subscriptions_describe_queued(const ckptd *daemon, const char *job);

#endif
