/* The program's pipes may have no reader, and a write of ours must not kill it for that. */
#ifndef CKPT_DATA_SIGPIPE_H
#define CKPT_DATA_SIGPIPE_H

#include <signal.h>

/* Returns the thread's mask, for the call that ends the stretch. */
static inline sigset_t ckpt__hold_sigpipe(void)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    return before;
}

static inline void ckpt__drop_sigpipe(const sigset_t *before)
{
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    if (!sigismember(before, SIGPIPE))
        sigtimedwait(&broken_pipe, nullptr, &(struct timespec){});
    pthread_sigmask(SIG_SETMASK, before, nullptr);
}

#endif
