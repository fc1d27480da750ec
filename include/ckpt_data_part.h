/* ---- Types and buffers ----------------------------------------------------------------------- */

typedef struct ckpt_type ckpt_type;
typedef struct ckpt_buffer ckpt_buffer;

typedef enum { CKPT_ORDER_C, CKPT_ORDER_FORTRAN } ckpt_order;
