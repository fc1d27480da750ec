/* Another user on the same host, with a runtime folder that all may write to, as /tmp is. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libckpt/wire/address.h"
#include "libckpt/wire/message.h"
#include "tests/proof/proof.h"

enum { OTHER = 61002 };

#define AS_OTHER "setpriv", "--reuid=61002", "--regid=61002", "--clear-groups"
#define MY_FOLDER "run/ckpt-0"

static int open_setup(void **state)
{
    int rc = proof_setup(state);
    return rc || chmod(".", 0755) || chmod("run", 01777) || mkdir(STORE, 0755);
}

static struct sockaddr_un *my_address(void)
{
    struct sockaddr_un *address = at_test_end(malloc(sizeof *address), free);
    assert_ckpt(ckpt__daemon_address(scratch_path(STORE), address), CKPT_OK);
    return address;
}

static int socket_of_the_other(void)
{
    if (setgroups(0, nullptr) != 0 || setgid(OTHER) != 0 || setuid(OTHER) != 0)
        _exit(127);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0)
        _exit(127);
    return fd;
}

static void a_store_is_private_whatever_the_umask(void **)
{
    const char *script = "umask 0 && CKPT_STORE=new/store menagerie job && menagerie job && "
                         "ckpt pin job@1 && ckpt export job job.sqlite && "
                         "ckpt import --store imported job.sqlite copy";
    RUN_OK("sh", "-c", script);
    assert_string_equal(output(RUN_OK("find", "new", "imported", JOB_FOLDER, MY_FOLDER, "-perm",
                                      "/077", "!", "-type", "s")),
                        "");
    assert_contains(errors(RUN_FAILS(AS_OTHER, "ls", JOB_FOLDER)), "Permission denied");
    assert_contains(errors(RUN_FAILS(AS_OTHER, "cat", JOB_FOLDER "/key")), "Permission denied");
}

enum { ANSWERED, HUNG_UP, SHUT_OUT };

static int greet_as_the_other(void *address)
{
    uint8_t head[CKPT__FRAME_HEAD];
    size_t size;
    ckpt_buffer *hello = ckpt_buffer_new();
    ckpt__message_frame(CKPT__MESSAGE(HELLO, .hello = {CKPT__PROTOCOL, scratch_path(STORE)}), hello,
                        head);
    const void *bytes = ckpt_buffer_bytes(hello, &size);
    int fd = socket_of_the_other();
    if (connect(fd, address, sizeof(struct sockaddr_un)) != 0)
        return errno == EACCES ? SHUT_OUT : 127;
    send(fd, head, sizeof head, MSG_NOSIGNAL);
    send(fd, bytes, size, MSG_NOSIGNAL);
    return recv(fd, head, sizeof head, 0) > 0 ? ANSWERED : HUNG_UP;
}

static void a_daemon_answers_no_other_user_even_through_an_opened_folder(void **)
{
    struct sockaddr_un *address = my_address();
    resumed_step(START("testjob"));
    expect_exit(start_function(greet_as_the_other, address), SHUT_OUT);
    RUN_OK("chmod", "777", MY_FOLDER, address->sun_path);
    expect_exit(start_function(greet_as_the_other, address), HUNG_UP);
}

static void a_planted_runtime_folder_is_refused(void **)
{
    static const char *const plants[] = {"mkdir -m 700 $0", "mkdir -m 777 $0", "touch $0",
                                         "ln -s ../.harness $0"};
    for (size_t i = 0; i < CKPT__COUNT(plants); i++) {
        RUN_OK(AS_OTHER, "sh", "-c", plants[i], MY_FOLDER);
        assert_contains(errors(RUN_FAILS("testjob")), "set CKPT_RUNTIME_DIR");
        assert_contains(errors(RUN_FAILS("ckptd")), "set CKPT_RUNTIME_DIR");
        assert_string_equal(output(RUN_OK("find", ".", "-type", "s", "-o", "-name", "*.lock")), "");
        RUN_OK("rm", "-r", MY_FOLDER);
    }
    RUN_OK("testjob", "--steps=1");
    RUN_FAILS(AS_OTHER, "touch", MY_FOLDER "/socket");
    RUN_FAILS(AS_OTHER, "mv", MY_FOLDER, "run/aside");
}

/* Exits with the number of bytes that its first caller sends. */
static int listen_as_the_other(void *address)
{
    int fd = socket_of_the_other();
    if (bind(fd, address, sizeof(struct sockaddr_un)) != 0 || listen(fd, 1) != 0)
        return 127;
    dprintf(STDOUT_FILENO, "listening\n");
    char bytes[100];
    int caller = accept(fd, nullptr, nullptr);
    return caller < 0 ? 127 : (int)recv(caller, bytes, sizeof bytes, 0);
}

static void a_planted_socket_is_told_nothing(void **)
{
    struct sockaddr_un *address = my_address();
    assert_int_equal(chmod(MY_FOLDER, 0777), 0);
    process *impostor = start_function(listen_as_the_other, address);
    wait_for_output(impostor, "listening");
    assert_int_equal(chmod(MY_FOLDER, 0700), 0);
    assert_contains(errors(RUN_FAILS("testjob")), "another user listens");
    expect_exit(impostor, 0);
}

#define USER_TEST(test) cmocka_unit_test_setup_teardown(test, open_setup, scratch_teardown)

TEST_MAIN(USER_TEST(a_store_is_private_whatever_the_umask),
          USER_TEST(a_daemon_answers_no_other_user_even_through_an_opened_folder),
          USER_TEST(a_planted_runtime_folder_is_refused),
          USER_TEST(a_planted_socket_is_told_nothing))
