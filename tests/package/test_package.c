/* Follows docs/install.md, from a copy of the checkout. Its builds are not optimised, to be quick.
 */
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/docs/listings.h"
#include "tests/package/installed.h"

#define PAGE "docs/install.md"
#define MANY_STEPS "2000000000"

static int copy_checkout(void **state)
{
    int rc = scratch_setup(state);
    shorten_path();
    /* The package is for the system's Python, which has NumPy. */
    SHELL("mkdir system; ln -s /usr/bin/python3 system");
    setenv("PATH", text("%s:%s", scratch_path("system"), getenv("PATH")), 1);
    setenv("CMAKE_GENERATOR", "Ninja", 1);
    setenv("CMAKE_BUILD_TYPE", "None", 1);
    setenv("GFORTRAN_UNBUFFERED_ALL", "y", 1);
    SHELL("mkdir checkout; tar -c -C " SOURCE_DIR " --exclude=./.git --exclude='./build*' . |"
          "tar -x -C checkout");
    write_file("walk.c", listing_with("docs/guide.md", "int main"));
    return rc;
}

static void expect_daemon(const char *path)
{
    assert_string_equal(SHELL("readlink /proc/%d/exe", find_daemon(STORE)), text("%s\n", path));
}

static void save_kill_and_resume(const char *prefix, const char *job, const char *const *command)
{
    kill_daemon(STORE); /* so that each language has to find ckptd by itself */
    process *first = start_words(command);
    wait_for_output(first, " step 0");
    expect_daemon(text("%s/bin/ckptd", prefix));
    RUN_OK("ckpt-request", job);
    kill_process(first);
    int64_t saved = newest(job, "step");
    assert_true(saved > 0);

    process *second = START("ckpt-restart", job);
    wait_for_output(second, text(" step %lld", (long long)saved));
    RUN_OK("ckpt-request", "--term", job);
    expect_exit(second, 85);
    assert_true(newest(job, "step") > saved);
}

static void use_every_part(const char *prefix)
{
    SHELL("cp -r " SOURCE_DIR "/examples user; cp " SOURCE_DIR "/tests/package/user/* user");
    write_file("user/history.c", listing_with("docs/inspect.md", "int main"));
    SHELL("cmake -S user -B user/bin; cmake --build user/bin");
    save_kill_and_resume(prefix, "heat", WORDS("user/bin/heat", "100", MANY_STEPS));
    save_kill_and_resume(prefix, "colony", WORDS("user/bin/colony", MANY_STEPS));
    save_kill_and_resume(prefix, "wave", WORDS("user/bin/wave", MANY_STEPS));
    save_kill_and_resume(prefix, "train", WORDS("python3", "user/python/train.py", MANY_STEPS));

    assert_contains(SHELL("user/bin/history"), "step ");
    assert_string_equal(SHELL("python3 -c 'import ckpt; print(ckpt.Store()[\"heat\"][-1][\"grid\"]"
                              "[0].shape)'"),
                        "(100,)\n");
    SHELL("ckpt export wave wave.npz; ckpt verify");
    assert_contains(SHELL("ckpt browse --help"), "--port");
    assert_contains(SHELL("man -w ckpt-restart"), prefix);
    kill_daemon(STORE);
    SHELL("rm -r user " STORE);
}

/* Takes on the variables that the page sets. */
static void use_home_prefix(void)
{
    char *variables =
        SHELL("%s env | grep -E '^(PATH|PKG_CONFIG_PATH|PYTHONPATH)='", listing_with(PAGE, "PYTH"));
    for (char *value; (value = next_line(&variables));) {
        const char *name = strsep(&value, "=");
        setenv(name, value, 1);
    }
}

static void use_a_moved_prefix(void)
{
    const char *path = text("%s", getenv("PATH"));
    SHELL("mkdir elsewhere; mv ~/.local elsewhere");
    setenv("HOME", scratch_path("elsewhere"), 1);
    use_home_prefix();
    use_every_part(scratch_path("elsewhere/.local"));
    SHELL("%s CKPT_TRIGGERS='step 1 stop' ./walk; ckpt rm --all walk",
          listing_with(PAGE, "libckpt.a"));
    kill_daemon(STORE);
    SHELL("rm -r ~/.local"); /* Python would take it before the system's */
    setenv("PATH", path, 1);
    unsetenv("PKG_CONFIG_PATH");
    unsetenv("PYTHONPATH");
}

/* dpkg sees this machine's packages, so it checks the dependencies, but changes only ./root. */
#define DPKG "dpkg --root=\"$PWD/root\" --log=dpkg.log --force-script-chrootless "

static void install_package(void)
{
    const char *depends = SHELL("dpkg-deb --field ckpt_*.deb Depends");
    const char *const *needed =
        WORDS("libc6", "libsqlite3", "libuv1", "libxxhash", "liblz4", "libzstd", "libsodium",
              "libpopt", "libjansson", "libarchive", "libmicrohttpd");
    for (; *needed; needed++)
        assert_contains(depends, *needed);
    assert_null(strstr(depends, "mpi"));
    SHELL("mkdir -p root/var/lib/dpkg/{info,updates}; cp /var/lib/dpkg/status root/var/lib/dpkg;"
          "ln -s /var/lib/dpkg/arch root/var/lib/dpkg;" DPKG "--install ckpt_*.deb");
}

static void use_the_package(void)
{
    install_package();
    mount_for_test("overlay", "/usr", "overlay", MS_RDONLY,
                   text("lowerdir=%s:/usr", scratch_path("root/usr")));
    use_every_part("/usr");
    assert_int_equal(umount2("/usr", MNT_DETACH), 0);

    SHELL("PYTHONPATH=root/usr/lib/python3/dist-packages python3 -c 'import ckpt'");
    SHELL(DPKG "--purge ckpt");
    assert_false(file_exists("root/usr"));
}

/* One test, so that one build serves both. */
static void a_prefix_and_the_package_work_without_the_checkout(void **)
{
    SHELL("cd checkout; cmake -B build -DCKPT_EXAMPLES=OFF");
    SHELL("cd checkout; %s", listing_with(PAGE, "cmake --install"));
    SHELL("cd checkout; %s", listing_with(PAGE, "--target package"));
    SHELL("mv checkout/build/*.deb .; rm -r checkout");
    use_a_moved_prefix();
    use_the_package();
}

/* Hides MPI, HDF5 and the other optional libraries from the build. */
static void offer_only_the_core_libraries(void)
{
    SHELL("mkdir core; for name in sqlite3 libuv libxxhash liblz4 libzstd libsodium popt jansson;"
          "do ln -s $(pkg-config --variable=pcfiledir $name)/$name.pc core; done");
    setenv("PKG_CONFIG_LIBDIR", scratch_path("core"), 1);
}

static void expect_job_to_find_daemon(const char *program)
{
    process *walk = START(program);
    wait_for_output(walk, " at ");
    expect_daemon(scratch_path("build/_deps/ckpt-build/bin/ckptd"));
    RUN_OK("build/_deps/ckpt-build/bin/ckpt-request", "--term", "walk");
    expect_exit(walk, 0);
    kill_daemon(STORE);
}

static void fetch_content_adds_only_the_core(void **)
{
    offer_only_the_core_libraries();
    SHELL("cd checkout; git init -qb main; git add .;"
          "git -c user.name=test -c user.email=test@localhost commit -qm copy");
    write_file("CMakeLists.txt", text("%s"
                                      "add_executable(static walk.c)\n"
                                      "target_link_libraries(static PRIVATE ckpt::ckpt_static)\n"
                                      "install(TARGETS walk)\n",
                                      listing_with(PAGE, "FetchContent")));
    SHELL("cmake -B build -DCKPT_URL=file://$PWD/checkout; cmake --build build --target walk");
    expect_job_to_find_daemon("build/walk");
    SHELL("cmake --build build");
    setenv("CKPT_ARGS", "any", 1);
    expect_job_to_find_daemon("build/static");

    assert_string_equal(SHELL("ls build/_deps/ckpt-build/bin"),
                        "ckpt\nckpt-request\nckpt-restart\nckptd\n");
    assert_contains(errors(RUN_FAILS("build/_deps/ckpt-build/bin/ckpt", "export")), "optional");
    assert_string_equal(SHELL("cmake --install build --prefix out >log; find out ! -type d"),
                        "out/bin/walk\n");
    assert_string_equal(SHELL("ninja -C build -t commands | grep -E ' -c .*/walk.c$' |"
                              "sed -E 's/ -MD .*//; s/ +-I[^ ]*include//; s/^[^ ]* *//' | sort -u"),
                        "\n");
    assert_string_equal(SHELL("find build -name 'CPack*' -o -name 'CTest*' -o -name '*.deb' -o "
                              "-name compile_commands.json"),
                        "");

    SHELL("cmake -B build -DCKPT_INSTALL=ON; cmake --build build; cmake --install build --prefix "
          "out");
    assert_true(file_exists("out/bin/ckptd") && file_exists("out/include/ckpt.h"));
}

/* The test above builds these same targets. */
static void the_core_needs_no_optional_part(void **)
{
    offer_only_the_core_libraries();
    process *cmake =
        RUN_OK("cmake", "-S", "checkout", "-B", "build", "-DCMAKE_CXX_COMPILER=NOTFOUND",
               "-DCMAKE_Fortran_COMPILER=NOTFOUND", "-DCMAKE_DISABLE_FIND_PACKAGE_Python3=ON");
    assert_contains(errors(cmake), "`ckpt export` is left out");
    const char *commands = SHELL("ninja -C build -t commands");
    assert_contains(commands, "-o bin/ckptd ");
    for (const char *const *part =
             WORDS("openmpi", "mpich", "hdf5", ".f90", "-larchive", "microhttpd", "bin/python");
         *part; part++)
        assert_null(strstr(commands, *part));
}

#define COPIED(test) cmocka_unit_test_setup_teardown(test, copy_checkout, scratch_teardown)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {COPIED(a_prefix_and_the_package_work_without_the_checkout),
                                       COPIED(fetch_content_adds_only_the_core),
                                       COPIED(the_core_needs_no_optional_part)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    enter_namespaces(CLONE_NEWNS);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
