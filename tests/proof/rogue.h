/* A client of the test's own ckptd that says whatever it likes. */
#ifndef TESTS_PROOF_ROGUE_H
#define TESTS_PROOF_ROGUE_H

#include "libckpt/wire/link.h"
#include "libckpt/wire/staging.h"

typedef struct {
    ckpt__link *link;
    ckpt__staging staging;
    const char *job;
    uint32_t rank, size;
    ckpt__key key;
    uint64_t session;
    ckpt_buffer *layout;
} rogue;

/* Connects and greets, as rank 0 of 1. */
rogue *rogue_new(const char *job);
void rogue_leave(rogue *r);

/* None of these minds if ckptd has hung up. */
void rogue_say(rogue *r, const ckpt__message *message);
void rogue_write(rogue *r, const void *bytes, size_t size);

/* Reads until that command comes; false if ckptd hangs up or is silent for so long. */
bool rogue_hear(rogue *r, uint32_t command, int milliseconds);

/* As a rank should. */
void rogue_join(rogue *r);
bool rogue_vote(rogue *r, ckpt__stage stage, int milliseconds);
void rogue_begin_capture(rogue *r);

/* A well-formed message, with values that are now plausible and now extreme. */
void rogue_say_anything(rogue *r);
void rogue_scribble(rogue *r);

#endif
