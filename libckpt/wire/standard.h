#ifndef CKPT_WIRE_STANDARD_H
#define CKPT_WIRE_STANDARD_H

/* Occupies whichever of stdin, stdout and stderr is closed. Otherwise the next socket, shared
 * memory or restored file would get its number, and with it all that the process prints. Reads and
 * writes still fail with EBADF, and programs that it runs still find the stream closed. */
void ckpt__reserve_standard_streams(void);

#endif
