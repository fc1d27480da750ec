/* Installs the build, moves the prefix, and builds and runs the guide's program against it. */
#include "tests/docs/listings.h"
#include "tests/package/installed.h"

/* The program has to find ckptd with no help from PATH. */
static void write_program(void)
{
    write_file("walk.c", listing_with("docs/guide.md", "int main"));
    shorten_path();
}

/* Stops the program through the installed commands, and resumes it. */
static void expect_to_work(const char *program, const char *variable)
{
    for (int launch = 0; launch < 2; launch++) {
        process *walk = START(variable, program);
        wait_for_output(walk, launch ? "resumed" : "started");
        const char *daemon = output(RUN_OK("readlink", text("/proc/%d/exe", find_daemon(STORE))));
        assert_string_equal(daemon, text("%s\n", scratch_path("moved/bin/ckptd")));
        RUN_OK("moved/bin/ckpt-request", "--term", "walk");
        expect_exit(walk, 0);
    }
    kill_daemon(STORE);
    RUN_OK("rm", "-r", STORE);
}

static void pkg_config_finds_a_moved_prefix(void **)
{
    write_program();
    RUN_OK("sh", "-c",
           "$CC $CFLAGS -Wall -Werror walk.c -o shared $(pkg-config --cflags --libs ckpt)");
    expect_to_work("./shared", text("LD_LIBRARY_PATH=%s", scratch_path("moved/" LIBDIR)));

    RUN_OK("sh", "-c",
           "$CC $CFLAGS walk.c -o static $(pkg-config --cflags ckpt) "
           "\"$(pkg-config --variable=libdir ckpt)/libckpt.a\" -pthread");
    char *daemon = output(RUN_OK("pkg-config", "--variable=daemon", "ckpt"));
    expect_to_work("./static", text("CKPT_DAEMON=%s", strsep(&daemon, "\n")));
}

static void cmake_finds_a_moved_prefix(void **)
{
    write_program();
    RUN_OK("cmake", "-G", "Ninja", "-S", SOURCE_DIR "/tests/package/consumer", "-B", "user",
           text("-DCMAKE_PREFIX_PATH=%s", scratch_path("moved")),
           text("-DSOURCE=%s", scratch_path("walk.c")));
    RUN_OK("cmake", "--build", "user");
    expect_to_work("user/shared", "CKPT_DAEMON=");
    expect_to_work("user/static", text("CKPT_DAEMON=%s", read_file("user/daemon")));
}

TEST_MAIN(INSTALLED(pkg_config_finds_a_moved_prefix), INSTALLED(cmake_finds_a_moved_prefix))
