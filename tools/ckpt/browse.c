/* ckpt browse lives in tools/browse, with the libraries that only it needs. */
#include "tools/ckpt/commands.h"

const cli_command browse_command = {
    .summary = "Serve a web page that shows the jobs, their history and their data",
    .program = "ckpt-browse",
};
