#ifndef CKPT_DATA_JOB_NAME_H
#define CKPT_DATA_JOB_NAME_H

/* A job's name is one folder name, and holds no '@'. */
enum { CKPT__JOB_NAME_MAX = 255 };
int ckpt__check_job_name(const char *name);

#endif
