/* pip installs the package, the libraries and the commands, with no network. */
#include "tests/support/harness.h"

/* A build of everything may take long on a busy machine, but each file is done in a moment. */
static void wait_while_it_prints(process *p)
{
    for (size_t seen = 0; !has_ended(p); seen = strlen(errors(p)))
        WAIT_UNTIL(has_ended(p) || strlen(errors(p)) > seen);
    expect_exit(p, 0);
}

static void install(const char *how, const char *what)
{
    RUN_OK("sh", "-c",
           "mkdir checkout && cd \"$0\" && tar -c --exclude='./build*' --exclude=./.git "
           "--exclude=ckpt-store --exclude=node_modules . | tar -x -C \"$OLDPWD/checkout\" && cd "
           "\"$OLDPWD/checkout\" && "
           "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm all",
           SOURCE_DIR);
    RUN_OK(PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", "venv");
    shorten_path();
    wait_while_it_prints(START("CMAKE_ARGS=-DCMAKE_C_FLAGS_RELEASE=-O0", "venv/bin/python", "-m",
                               "pip", "install", "--verbose", "--no-index", how, what));
    RUN_OK("rm", "-rf", "checkout");
}

static void expect_to_work(void)
{
    const char *train = SOURCE_DIR "/examples/python/train.py";
    process *running = START("venv/bin/python", train, "2000000000");
    wait_for_output(running, "from step 0");
    assert_contains(output(RUN_OK("readlink", text("/proc/%d/exe", find_daemon(STORE)))),
                    scratch_path("venv"));
    RUN_OK("venv/bin/ckpt-request", "train");
    kill_process(running);
    kill_daemon(STORE);

    const char *read = "import ckpt; print('step', ckpt.Store()['train'][-1]['step'])";
    int64_t saved = last_number(output(RUN_OK("venv/bin/python", "-c", read)), "step ");
    process *resumed = RUN_OK("venv/bin/ckpt-restart", "train", "--", "venv/bin/python", train,
                              text("%lld", (long long)saved + 1));
    assert_true(saved > 0 && last_number(output(resumed), "from step ") == saved);
    RUN_OK("venv/bin/ckpt", "verify", "train");
    RUN_OK("venv/bin/ckpt", "export", "--help");
}

static void from_a_checkout(void **)
{
    install("--no-build-isolation", "./checkout");
    expect_to_work();
}

/* Debian keeps wheels of the build's requirements there. */
static void from_a_git_url_in_isolation(void **)
{
    install("--find-links=/usr/share/python-wheels",
            text("git+file://%s", scratch_path("checkout")));
    expect_to_work();
}

TEST_MAIN(TEST(from_a_checkout), TEST(from_a_git_url_in_isolation))
