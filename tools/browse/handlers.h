/* The handlers of /api/NAME. docs/browse.md lists their parameters. */
#ifndef TOOLS_BROWSE_HANDLERS_H
#define TOOLS_BROWSE_HANDLERS_H

#include "tools/browse/request.h"

/* commands.c */
handler handle_jobs, handle_snapshots, handle_snapshot, handle_diff, handle_download;
handler handle_checkpoint, handle_pin, handle_unpin;

/* activity.c */
handler handle_store, handle_status, handle_events;

/* values.c and picture.c */
handler handle_view, handle_nan, handle_nan_rank, handle_cells, handle_text, handle_picture;

#endif
