/* ckpt browse: serves the page until a signal ends it. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "tools/browse/server.h"
#include "tools/common/cli.h"
#include "tools/common/target.h"
#include "tools/common/text.h"
#include "tools/common/words.h"

/* The page shows what is wrong with a store too, and waits for one that is not there yet. */
static void warn_of_store(const cli *line)
{
    char **names;
    if (target_list_jobs(line->store, &names) < 0)
        cli_say(line, "%s", ckpt_error());
    words_free(names);
}

/* The token stands after the '#', which a browser sends to nobody. */
static int announce(const cli *line, const server *web)
{
    char url[64 + TOKEN_LENGTH], host[HOST_NAME_MAX + 1] = "HOST";
    snprintf(url, sizeof url, "http://127.0.0.1:%u/#token=%s", web->port, web->token);
    int rc = line->json ? text_print_json_line(json_pack("{ss si ss}", "url", url, "port",
                                                         web->port, "token", web->token))
                        : puts(url);
    if (rc < 0 || fflush(stdout) != 0)
        return ckpt__fail_errno(CKPT_EIO, errno, "cannot print the address");
    gethostname(host, sizeof host - 1);
    cli_say(line,
            "open that address to see %s; Ctrl-C ends this.\n"
            "On another machine, first run: ssh -N -L %u:127.0.0.1:%u %s",
            line->store, web->port, web->port, host);
    return CKPT_OK;
}

/* Blocked before any thread starts. One that is ignored, as under nohup, stays so. */
static sigset_t block_endings(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action;
    sigset_t endings;
    sigemptyset(&endings);
    for (size_t i = 0; i < CKPT__COUNT(numbers); i++)
        if (sigaction(numbers[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&endings, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &endings, nullptr);
    return endings;
}

static int run(const cli *line)
{
    uint64_t port = 0;
    int number, rc = cli_count(line, "port", &port);
    if (rc < 0)
        return rc;
    if (port > UINT16_MAX)
        return cli_misuse(line, "--port: %" PRIu64 " is past the last port, %d", port, UINT16_MAX);
    server web = {.store = line->store, .port = (uint16_t)port};
    sigset_t endings = block_endings();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* ignored, it would hide the commands' exit statuses */
    if ((rc = server_start(&web)) < 0)
        return rc;
    if ((rc = announce(line, &web)) == CKPT_OK) {
        warn_of_store(line);
        sigwait(&endings, &number);
        pthread_sigmask(SIG_UNBLOCK, &endings,
                        nullptr); /* a second one need not wait for the disk */
    }
    server_stop(&web);
    return rc;
}

static const cli_command command = {
    .name = "ckpt browse",
    .operands = "",
    .summary = "Serve a web page that shows the store's jobs, their history and their data",
    .details = "It listens on 127.0.0.1 only, and prints an address with a secret token. Whoever\n"
               "has that can read the store, pin snapshots and ask for checkpoints.",
    .json = true,
    .options = (const cli_option[]){{"port", 'p', "N", "the port (default: any free one)"}, {}},
    .run = run,
};

int main(int argc, char **argv)
{
    return cli_main(&command, argc, argv);
}
