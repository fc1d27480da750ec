/* The ways in which ckpt cat prints. Each returns CKPT_OK, CKPT_GAPS or an error. */
#ifndef TOOLS_CKPT_CAT_H
#define TOOLS_CKPT_CAT_H

#include "tools/common/print/rows.h"

/* With `indexed`, each line starts with the place of its first value. */
int cat_table(printer *out, const pick *found, bool indexed);

int cat_array_json(printer *out, const pick *found);
int cat_buffer_json(printer *out, const char *name, ckpt_buffer *buffer);

#endif
