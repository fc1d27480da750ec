/* Installs the build, moves the prefix, and builds and runs the guide's program against it. */
#include "tests/support/harness.h"

static int install_and_move(void **state)
{
    int rc = scratch_setup(state);
    RUN_OK("cmake", "--install", BUILD_DIR, "--prefix", scratch_path("first"));
    RUN_OK("mv", "first", "moved");
    const char *first_listing = "/^```c$/ {inside = 1; next}  /^```$/ && inside {exit}  inside";
    write_file("walk.c", output(RUN_OK("awk", first_listing, SOURCE_DIR "/docs/guide.md")));
    char *path = text("%s", getenv("PATH"));
    strsep(&path, ":"); /* without the build's programs */
    setenv("PATH", path, 1);
    setenv("PKG_CONFIG_PATH", scratch_path("moved/" LIBDIR "/pkgconfig"), 1);
    setenv("CC", COMPILER, 1);
    setenv("CFLAGS", FLAGS, 1);
    return rc;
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

static void pkg_config_finds_a_moved_prefix(void **state UNUSED)
{
    RUN_OK("sh", "-c",
           "$CC $CFLAGS -Wall -Werror walk.c -o shared $(pkg-config --cflags --libs ckpt)");
    expect_to_work("./shared", text("LD_LIBRARY_PATH=%s", scratch_path("moved/" LIBDIR)));

    RUN_OK("sh", "-c",
           "$CC $CFLAGS walk.c -o static $(pkg-config --cflags ckpt) "
           "\"$(pkg-config --variable=libdir ckpt)/libckpt.a\" -pthread");
    char *daemon = output(RUN_OK("pkg-config", "--variable=daemon", "ckpt"));
    expect_to_work("./static", text("CKPT_DAEMON=%s", strsep(&daemon, "\n")));
}

static void cmake_finds_a_moved_prefix(void **state UNUSED)
{
    RUN_OK("cmake", "-G", "Ninja", "-S", SOURCE_DIR "/tests/install/consumer", "-B", "user",
           text("-DCMAKE_PREFIX_PATH=%s", scratch_path("moved")),
           text("-DSOURCE=%s", scratch_path("walk.c")));
    RUN_OK("cmake", "--build", "user");
    expect_to_work("user/shared", "CKPT_DAEMON=");
    expect_to_work("user/static", text("CKPT_DAEMON=%s", read_file("user/daemon")));
}

static void the_library_exports_only_public_names(void **state UNUSED)
{
    char *names = output(RUN_OK("nm", "-D", "--defined-only", "--format=just-symbols",
                                "moved/" LIBDIR "/libckpt.so"));
    assert_contains(names, "ckpt_open\n");
    for (char *name; (name = strsep(&names, "\n")) && *name;)
        if (strstr(name, "ckpt__") || !strstr(name, "ckpt_"))
            fail_with("libckpt.so exports %s", name);
}

#define INSTALLED(test) cmocka_unit_test_setup_teardown(test, install_and_move, scratch_teardown)

TEST_MAIN(INSTALLED(pkg_config_finds_a_moved_prefix), INSTALLED(cmake_finds_a_moved_prefix),
          INSTALLED(the_library_exports_only_public_names))
