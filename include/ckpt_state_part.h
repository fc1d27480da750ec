/* ---- A job's state --------------------------------------------------------------------------- */

/* Makes `count` elements at `data` part of the state. The memory must outlive the job. */
CKPT_API int ckpt_protect(ckpt_job *job, const char *name, void *data, size_t count,
                          const ckpt_type *type);

/* Takes the addresses of a pointer and a count, and reads them at each save and at the resume:
 * for buffers that are swapped or reallocated. */
CKPT_API int ckpt_protect_ref(ckpt_job *job, const char *name, void *address_of_pointer,
                              size_t *count, const ckpt_type *type);

/* Declares a parameter that must be equal on resume. The value is copied. A program that
 * declares none has its arguments compared instead. */
CKPT_API int ckpt_fixed(ckpt_job *job, const char *name, const void *value, size_t count,
                        const ckpt_type *type);
