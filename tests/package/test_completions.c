/* Types into real shells on a terminal, presses Tab, and looks at the words that the line gives. */
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>
#include <utmp.h>

#include "tests/package/installed.h"

typedef struct {
    const char *const *command;
    int terminal, keyboard;
} shell;

static const struct {
    const char *typed, *words;
} lines[] = {
    {"ckpt ver\t", "<verify>"},
    {"ckpt --store other ver\t", "<--store><other><verify>"},
    {"ckpt cat --first\t", "<cat><--first-nan>"},
    {"ckpt-restart --self\t", "<--selftest>"},
    {"ckptd --fore\t", "<--foreground>"},
    {"ckpt-request he\t", "<heat>"},
    {"ckpt-request --label he\t", "<--label><he>"},
    {"ckpt-request heat he\t", "<heat><he>"},
    {"ckpt-restart -s 2 he\t", "<-s><2><heat>"},
    {"ckpt-restart heat -- ckpt-requ\t", "<heat><--><ckpt-request>"},
    {"ckpt show heat@\t", "<show><heat@12>"},
    {"ckpt pin heat@12 heat@1\t", "<pin><heat@12><heat@12>"},
    {"ckpt trigger a\the\t", "<trigger><add><heat>"},
    {"ckpt dump --job he\tcall\t", "<dump><--job><heat><callbacks>"},
    {"ckpt import note\t", "<import><notes.txt>"},
    {"ckpt ls --store other \t", "<ls><--store><other><far>"},
    {"ckpt ls --store=other f\t", "<ls><--store=other><far>"},
    {"ckpt ls --store $PLACE far@\t", "<ls><--store><other><far@1>"},
    {"ckpt diff --other-store other heat f\t", "<diff><--other-store><other><heat><far>"},
    {"ckpt ls --store missing x\t", "<ls><--store><missing><x>"},
    {"ckpt ls my\t", "<ls><my job>"},
    {"ckpt ls my\\ job@\t", "<ls><my job@1>"},
    {"ckpt ls 'my j\t", "<ls><my job>"},
    {"ckpt ls a:\t", "<ls><a:b=c>"},
    {"ckpt ls \xc3\xa9\t", "<ls><\xc3\xa9t\xc3\xa9>"},
    {"ckpt ls odd\t", "<ls><odd $(touch ran);`touch ran` *'\"\\!x>"},
    {"ckpt ls 'odd\t", "<ls><odd $(touch ran);`touch ran` *'\"\\!x>"},
    {"ckpt ls \"odd\t", "<ls><odd $(touch ran);`touch ran` *'\"\\!x>"},
    {"ckpt ls --store '$(touch ran)' x\t", "<ls><--store><$(touch ran)><x>"},
};

static void make_jobs(void)
{
    const char *job = BUILD_DIR "/bin/testjob";
    RUN_OK("CKPT_JOB=heat", "CKPT_KEEP=1", job, "--steps=11", "--save-every=1", "--wait");
    RUN_OK("CKPT_JOB=far", "CKPT_STORE=other", job, "--steps=1");
    for (const char *const *name =
             WORDS("my job", "a:b=c", "\xc3\xa9t\xc3\xa9", "odd $(touch ran);`touch ran` *'\"\\!x");
         *name; name++)
        RUN_OK(text("CKPT_JOB=%s", *name), job, "--steps=1");
    write_file("notes.txt", "");
}

static int become_shell(void *argument)
{
    const shell *self = argument;
    /* Only a process that leads no group can start the terminal's session. */
    if (fork() == 0 && login_tty(self->terminal) == 0)
        execvp(self->command[0], (char *const *)self->command);
    for (char shown[4096];;) {
        ssize_t length = read(self->keyboard, shown, sizeof shown);
        if (length <= 0 || write(STDOUT_FILENO, shown, (size_t)length) < 0)
            return 0;
    }
}

static void type(const shell *self, const char *keys)
{
    assert_int_equal(write(self->keyboard, keys, strlen(keys)), strlen(keys));
}

/* After the Tab, Ctrl-A puts `note` before the line, which writes down the words but the first. */
static void expect_completions(const char *const *command, const char *setup)
{
    make_jobs();
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("TERM", "dumb", 1);
    setenv("PLACE", "other", 1);
    shell self = {command};
    assert_int_equal(openpty(&self.keyboard, &self.terminal, nullptr, nullptr, nullptr), 0);
    process *screen = start_function(become_shell, &self);
    write_file("setup", text("prefix=$PWD/moved; %s; n=0; PS1='ready$n '\n"
                             "note() { shift; printf '<%%s>' \"$@\" >words; n=$((n + 1)); }\n",
                             setup));
    type(&self, ". ./setup\n");
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        wait_for_output(screen, text("ready%zu ", i));
        type(&self, text("%s\001note \n", lines[i].typed));
        wait_for_output(screen, text("ready%zu ", i + 1));
        assert_string_equal(read_file("words"), lines[i].words);
    }
    assert_false(file_exists("ran"));
    close(self.keyboard);
    close(self.terminal);
}

static void bash_completes(void **)
{
    expect_completions(WORDS("bash", "--norc", "-i"),
                       "source \"$prefix/share/bash-completion/completions/ckpt\"");
}

static void bash_completion_loads_it(void **)
{
    expect_completions(WORDS("bash", "--norc", "-i"),
                       "XDG_DATA_DIRS=$prefix/share; . /usr/share/bash-completion/bash_completion");
}

static void zsh_completes(void **)
{
    expect_completions(WORDS("zsh", "-f", "-i"),
                       "fpath+=(\"$prefix\"/share/zsh/*); autoload compinit; compinit -uD;"
                       "bindkey -e; setopt prompt_subst");
}

static void every_option_is_offered(void **)
{
    char *commands = all_commands();
    for (char *command; (command = next_line(&commands));)
        assert_string_equal(SHELL("moved/share/ckpt/candidates %s - | cut -f1", command),
                            text("words\n%s", options_of(command)));
}

TEST_MAIN(INSTALLED(bash_completes), INSTALLED(bash_completion_loads_it), INSTALLED(zsh_completes),
          INSTALLED(every_option_is_offered))
