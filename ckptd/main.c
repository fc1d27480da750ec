/* ckptd: stores the snapshots of one user's jobs on one host. */
#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <popt.h>
#include <stdlib.h>
#include <unistd.h>

#include "ckptd/front.h"
#include "ckptd/host/host.h"
#include "ckptd/instance.h"
#include "libckpt/job/folders.h"
#include "libckpt/job/settings.h"

enum {
    TICK_MS = 250,
    IDLE_TICKS = 4,
    HEAP_KEPT = 8 << 20,
    CORES_MAX = 16,            /* more workers than this only wait for the disk */
    BLOCKING_THREADS = 6,      /* beside the workers, for commits, heartbeats and the like */
    DESCRIPTORS_TO_START = 32, /* libuv aborts without its own, and one rank must fit beside them */
};

typedef struct {
    ckptd daemon;
    instance instance;
    uv_pipe_t server;
    uv_timer_t tick;
    uv_signal_t endings[2];
    int foreground;
    bool asked_to_end;
    unsigned idle_ticks;
} service;

static void on_connection(uv_stream_t *server, int status)
{
    service *s = server->data;
    s->idle_ticks = 0;
    if (status == 0)
        front_accept(&s->daemon, server);
}

static int take_calls(service *s)
{
    uv_pipe_init(s->daemon.loop, &s->server, false);
    s->server.data = s;
    s->daemon.socket = s->instance.path;
    int error = uv_pipe_open(&s->server, s->instance.socket);
    if (error || (error = uv_listen((uv_stream_t *)&s->server, SOMAXCONN, on_connection)))
        return ckpt__fail(CKPT_EIO, "cannot listen: %s", uv_strerror(error));
    return CKPT_OK;
}

/* The jobs of a daemon that ends start another, which is better than a deaf one. */
static void on_old_socket_closed(uv_handle_t *server)
{
    if (take_calls(server->data) != CKPT_OK)
        _exit(EXIT_FAILURE);
}

static void on_tick(uv_timer_t *timer)
{
    service *s = timer->data;
    ckptd_now(&s->daemon);
    bool idle = s->daemon.jobs == 0 && s->daemon.channels == 0;
    s->idle_ticks = idle ? s->idle_ticks + 1 : 0;
    if (s->asked_to_end ? s->daemon.jobs == 0 : !s->foreground && s->idle_ticks >= IDLE_TICKS)
        uv_stop(s->daemon.loop);
    else if ((!idle || s->foreground) && instance_mend(&s->instance))
        uv_close((uv_handle_t *)&s->server, on_old_socket_closed);
}

/* The jobs got the same signal, and are about to save. */
static void on_ending(uv_signal_t *handle, int)
{
    ((service *)handle->data)->asked_to_end = true;
}

static int serve(service *s)
{
    ckptd *daemon = &s->daemon;
    unsigned cores = uv_available_parallelism();
    daemon->cores = cores < CORES_MAX ? cores : CORES_MAX;
    char threads[16];
    snprintf(threads, sizeof threads, "%u", daemon->cores + BLOCKING_THREADS);
    setenv("UV_THREADPOOL_SIZE", threads, true);
    /* Each save allocates much the same again, and fresh pages cost more than the work in them. */
    mallopt(M_MMAP_THRESHOLD, HEAP_KEPT / 2);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
    mallopt(M_ARENA_MAX, (int)daemon->cores);
    ckpt__host_name(daemon->host);
    if (!(daemon->loop = uv_default_loop()) || !(daemon->ranks = host_new(daemon)))
        return ckpt__no_memory();

    static const int endings[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < CKPT__COUNT(endings); i++) {
        uv_signal_init(daemon->loop, &s->endings[i]);
        s->endings[i].data = s;
        uv_signal_start(&s->endings[i], on_ending, endings[i]);
    }
    uv_timer_init(daemon->loop, &s->tick);
    s->tick.data = s;
    uv_timer_start(&s->tick, on_tick, TICK_MS, TICK_MS);
    int rc = take_calls(s);
    if (rc == CKPT_OK)
        uv_run(daemon->loop, UV_RUN_DEFAULT);
    return rc;
}

static int run(service *s, const char *given)
{
    static char store[PATH_MAX];
    char *path = nullptr;
    int rc = ckpt__store_path(given ? given : ckpt__variable("CKPT_STORE"), &path);
    if (rc == CKPT_OK && (rc = ckpt__make_store(path)) == CKPT_OK && !realpath(path, store))
        rc = ckpt__fail_errno(CKPT_EIO, errno, "cannot open the store %s", path);
    free(path);
    instance_shed_inheritance();
    if (rc != CKPT_OK || (rc = ckptd_check_descriptors(DESCRIPTORS_TO_START)) != CKPT_OK ||
        (rc = instance_claim(&s->instance, store)) != CKPT_OK)
        return rc == CKPT_EBUSY && !s->foreground ? CKPT_OK : rc;
    s->daemon.store = store;
    if (s->foreground || (rc = instance_detach()) == CKPT_OK)
        rc = serve(s);
    instance_release(&s->instance);
    return rc;
}

/* At exit, because popt prints the help and exits. */
static void check_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    perror("ckptd: cannot write the output");
    _exit(EXIT_FAILURE);
}

int main(int argc, const char **argv)
{
    static service s;
    static char *store;
    int version = 0, status = 0;
    const struct poptOption options[] = {
        {"store", 0, POPT_ARG_STRING, &store, 0,
         "the store to serve (default: CKPT_STORE, or ./ckpt-store)", "DIR"},
        {"foreground", 0, POPT_ARG_NONE, &s.foreground, 0,
         "stay attached and stay when idle, and print events to standard error", nullptr},
        {"version", 0, POPT_ARG_NONE, &version, 0, "print the version", nullptr},
        POPT_AUTOHELP POPT_TABLEEND};
    atexit(check_output);
    poptContext parser = poptGetContext("ckptd", argc, argv, options, 0);
    int problem = poptGetNextOpt(parser);
    if (problem < -1 || poptPeekArg(parser)) {
        fprintf(stderr, "ckptd: %s: %s; see ckptd --help\n",
                problem < -1 ? poptBadOption(parser, 0) : poptPeekArg(parser),
                problem < -1 ? poptStrerror(problem) : "unexpected argument");
        status = 2;
    } else if (version) {
        printf("ckptd %s\n", ckpt_version());
    } else if (run(&s, store) != CKPT_OK) {
        fprintf(stderr, "ckptd: %s\n", ckpt_error());
        status = 1;
    }
    poptFreeContext(parser);
    return status;
}
