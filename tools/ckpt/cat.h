/* The ways in which ckpt cat prints, all to stdout. Each returns CKPT_OK, CKPT_GAPS or an error. */
#ifndef TOOLS_CKPT_CAT_H
#define TOOLS_CKPT_CAT_H

#include "tools/common/pick.h"

/* With `indexed`, each line starts with the place of its first value. */
int cat_table(const pick *found, bool indexed);

int cat_array_json(const pick *found);
int cat_buffer_json(const char *name, ckpt_buffer *buffer);

#endif
