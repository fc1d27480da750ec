#ifndef CKPT_JOB_FOLDERS_H
#define CKPT_JOB_FOLDERS_H

/* Makes a store's folder and any missing parents, private and durable. `path` is absolute. */
int ckpt__make_store(char *path);

#endif
