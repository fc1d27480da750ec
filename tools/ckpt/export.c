/* ckpt export lives in tools/export, with the libraries that only it needs. */
#include "tools/ckpt/commands.h"

const cli_command export_command = {
    .summary = "Write a snapshot as .npy, .npz, .h5, .csv or one .sqlite file",
    .program = "ckpt-export",
};
