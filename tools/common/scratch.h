/* Private folders for work that is thrown away. */
#ifndef TOOLS_COMMON_SCRATCH_H
#define TOOLS_COMMON_SCRATCH_H

/* Makes PREFIX and a random ending, beside `neighbour` and so on its file system. The caller frees
 * the path. nullptr sets errno. */
char *scratch_make(const char *neighbour, const char *prefix);

/* Removes all that it can, following no link. False if the folder is still there. */
bool scratch_remove(const char *folder);

#endif
