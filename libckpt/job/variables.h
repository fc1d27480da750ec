/* The names of the CKPT_ variables. */
#ifndef CKPT_JOB_VARIABLES_H
#define CKPT_JOB_VARIABLES_H

/* Those that are alike on every host and rank of a launch. nullptr ends them. */
extern const char *const ckpt__launch_variables[];

/* Calls `warn` with a line for each variable that is set, and seems meant for one of ckpt's.
 * Programs have CKPT_ variables of their own, so other names pass. */
void ckpt__warn_of_misspellings(void (*warn)(void *context, const char *line), void *context);

#endif
