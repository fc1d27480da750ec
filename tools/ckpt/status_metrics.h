#ifndef TOOLS_CKPT_STATUS_METRICS_H
#define TOOLS_CKPT_STATUS_METRICS_H

#include <jansson.h>

/* Prints an array of live_status objects in Prometheus's text format, version 0.0.4. */
int status_print_metrics(const json_t *jobs);

#endif
