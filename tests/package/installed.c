#include "tests/package/installed.h"

int install_and_move(void **state)
{
    int rc = scratch_setup(state);
    RUN_OK("cmake", "--install", BUILD_DIR, "--prefix", scratch_path("first"));
    RUN_OK("mv", "first", "moved");
    shorten_path();
    setenv("PATH", text("%s:%s", scratch_path("moved/bin"), getenv("PATH")), 1);
    setenv("PKG_CONFIG_PATH", scratch_path("moved/" LIBDIR "/pkgconfig"), 1);
    setenv("CC", COMPILER, 1);
    setenv("CFLAGS", FLAGS, 1);
    return rc;
}

char *next_line(char **lines)
{
    return *lines && **lines ? strsep(lines, "\n") : nullptr;
}

char *declared_calls(const char *header)
{
    return SHELL("tr '\\n' ' ' <moved/include/%s | grep -oP 'CKPT_API [a-z][^(;]*?\\K\\w+(?=\\()' |"
                 " sort",
                 header);
}

char *all_commands(void)
{
    return SHELL("printf '%%s\\n' ckptd ckpt-request ckpt-restart;"
                 "ckpt --help | grep -oP '^  \\K\\w+' | sed 's/^/ckpt /'");
}

char *options_of(const char *command)
{
    return SHELL("%s --help | grep -oP '^ +(-., )?\\K--[a-z-]+'", command);
}
