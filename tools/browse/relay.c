#include "tools/browse/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/cli.h"

enum { BLOCK = 256 << 10 };

typedef struct {
    pid_t pid; /* 0 once reaped */
    int status, tolerated;
    int output, messages, browser;
} child;

static void reap(child *self)
{
    if (self->pid > 0 && waitpid(self->pid, &self->status, 0) < 0)
        self->status = -1;
    self->pid = 0;
}

static bool succeeded(child *self, int tolerated)
{
    reap(self);
    return WIFEXITED(self->status) && WEXITSTATUS(self->status) <= tolerated;
}

/* None of the commands writes a file, so there is nothing for it to tidy up. */
static void child_free(void *context)
{
    child *self = context;
    if (self->pid > 0)
        kill(self->pid, SIGKILL);
    reap(self);
    if (self->output >= 0)
        close(self->output);
    if (self->messages >= 0)
        close(self->messages);
    free(self);
}

/* Returns an errno value. */
static int spawn(child *self, const char *path, const char *const *words, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_init(&actions);
    int error;
    if (!(error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO)) &&
        !(error = posix_spawn_file_actions_adddup2(&actions, self->messages, STDERR_FILENO)))
        error = posix_spawn(&self->pid, path, &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int start(child *self, const char *const *words)
{
    int ends[2];
    if ((self->messages = memfd_create("messages", MFD_CLOEXEC)) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot run %s", words[0]);
    self->output = ends[0];
    char *path = cli_sibling(words[0]);
    int error = path ? spawn(self, path, words, ends[1]) : errno;
    free(path);
    close(ends[1]);
    return error ? ckpt__fail_errno(CKPT_EIO, error, "cannot run %s, which belongs beside ckpt",
                                    words[0])
                 : CKPT_OK;
}

typedef enum { OUTPUT, ENDED, ABANDONED } news;

static news await_news(const child *self)
{
    struct pollfd watched[] = {{self->output, POLLIN}, {self->browser, POLLRDHUP}};
    while (poll(watched, CKPT__COUNT(watched), -1) < 0)
        if (errno != EINTR)
            return ABANDONED;
    return watched[1].revents ? ABANDONED : watched[0].revents & POLLIN ? OUTPUT : ENDED;
}

static ssize_t read_output(void *context, uint64_t, char *bytes, size_t room)
{
    child *self = context;
    ssize_t size = await_news(self) == ABANDONED ? -1 : read(self->output, bytes, room);
    if (size > 0)
        return size;
    return size == 0 && succeeded(self, self->tolerated) ? MHD_CONTENT_READER_END_OF_STREAM
                                                         : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* The message, without the command's name before it. */
static int explain_failure(const child *self, const char *program)
{
    char said[CKPT__ERROR_MAX];
    ssize_t size = pread(self->messages, said, sizeof said, 0);
    if (size <= 0)
        return ckpt__fail(CKPT_EIO, "%s ended with no message (wait status %d)", program,
                          self->status);
    said[size - 1] = '\0';
    const char *colon = strstr(said, ": ");
    return ckpt__fail(CKPT_EIO, "%s", colon ? colon + 2 : said);
}

static int await_start(child *self, const char *program)
{
    news first = await_news(self);
    if (first == ABANDONED)
        return ckpt__fail(CKPT_EIO, "the request was given up");
    return first == OUTPUT || succeeded(self, 0) ? CKPT_OK : explain_failure(self, program);
}

int relay(request *asked, const char *const *words, const char *type, int tolerated)
{
    child *self = malloc(sizeof *self);
    if (!self)
        return ckpt__no_memory();
    *self = (child){.tolerated = tolerated, .output = -1, .messages = -1};
    self->browser =
        MHD_get_connection_info(asked->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct MHD_Response *response = nullptr;
    int rc = start(self, words);
    if (rc == CKPT_OK && (rc = await_start(self, words[0])) == CKPT_OK)
        response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK, read_output, self,
                                                     child_free);
    if (!response)
        child_free(self);
    return rc < 0 ? rc : request_reply(asked, type, response);
}
