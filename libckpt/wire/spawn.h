/* Finds and starts ckptd. */
#ifndef CKPT_WIRE_SPAWN_H
#define CKPT_WIRE_SPAWN_H

/* Returns once it listens, or has found that another already serves the store. */
int ckpt__spawn_daemon(const char *store);

#endif
