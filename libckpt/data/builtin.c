/* The table of built-in types, which drives packing, copying, comparing and printing. */
#include "libckpt/data/node.h"

#include <sys/time.h>
#include <sys/types.h>
#include <time.h>

#define FIELD(owner, name, type, count) {#name, offsetof(owner, name), count, type}

static const ckpt_field timeval_fields[] = {
    FIELD(struct timeval, tv_sec, CKPT_TIME, 1),
    FIELD(struct timeval, tv_usec, CKPT_INT64, 1),
};

static const ckpt_field proc_name_fields[] = {
    FIELD(ckpt_proc_name, job, CKPT_JOB_ID, 1),
    FIELD(ckpt_proc_name, rank, CKPT_RANK, 1),
};

static const ckpt_field proc_stats_fields[] = {
    FIELD(ckpt_proc_stats, node, CKPT_CHAR, 72),
    FIELD(ckpt_proc_stats, rank, CKPT_RANK, 1),
    FIELD(ckpt_proc_stats, pid, CKPT_PID, 1),
    FIELD(ckpt_proc_stats, command, CKPT_CHAR, 19),
    FIELD(ckpt_proc_stats, state, CKPT_CHAR, 1),
    FIELD(ckpt_proc_stats, priority, CKPT_INT32, 1),
    FIELD(ckpt_proc_stats, threads, CKPT_INT32, 1),
    FIELD(ckpt_proc_stats, processor, CKPT_INT32, 1),
    FIELD(ckpt_proc_stats, cpu_seconds, CKPT_DOUBLE, 1),
    FIELD(ckpt_proc_stats, virtual_bytes, CKPT_UINT64, 1),
    FIELD(ckpt_proc_stats, resident_bytes, CKPT_UINT64, 1),
    FIELD(ckpt_proc_stats, peak_bytes, CKPT_UINT64, 1),
    FIELD(ckpt_proc_stats, sample_time, CKPT_DOUBLE, 1),
};

static const ckpt_field node_stats_fields[] = {
    FIELD(ckpt_node_stats, load1, CKPT_DOUBLE, 1),
    FIELD(ckpt_node_stats, load5, CKPT_DOUBLE, 1),
    FIELD(ckpt_node_stats, load15, CKPT_DOUBLE, 1),
    FIELD(ckpt_node_stats, total_bytes, CKPT_UINT64, 1),
    FIELD(ckpt_node_stats, free_bytes, CKPT_UINT64, 1),
    FIELD(ckpt_node_stats, sample_time, CKPT_DOUBLE, 1),
};

static_assert(sizeof(struct timeval) == 16 && sizeof(time_t) == 8 && sizeof(pid_t) == 4 &&
                  sizeof(ckpt_proc_stats) == 152 && sizeof(ckpt_node_stats) == 48,
              "these sizes are stored, and leave no room for padding");

#define COMMON(number, text, class, bytes, align)                                    \
    .element = CKPT_BUILTIN(number), .elements = 1, .name = (text), .kind = (class), \
    .extent = (bytes), .end = (bytes), .alignment = (align),                         \
    .signature = (const unsigned char[]){number}, .signature_size = 1

#define FLAT(number, text, class, bytes, align)                                              \
    COMMON(number, text, class, bytes, align), .size = (bytes), .flat = true, .dense = true, \
        .plan = {.size = (bytes), .runs = (class) != CKPT__CLASS_NULL}

#define SCALAR(number, text, class, c_type, same)                                         \
    [number] = {FLAT(number, text, CKPT__CLASS_##class, sizeof(c_type), alignof(c_type)), \
                .alias = (same)}

#define RECORD(number, text, c_type, list)                                               \
    [number] = {FLAT(number, text, CKPT__CLASS_STRUCT, sizeof(c_type), alignof(c_type)), \
                .fields = (list), .nmembers = CKPT__COUNT(list)}

#define OWNER(number, text, c_type, table)                                                   \
    [number] = {COMMON(number, text, CKPT__CLASS_VARIABLE, sizeof(c_type), alignof(c_type)), \
                .size = 1, .methods = &(table)}

const ckpt_type ckpt__builtins[CKPT__BUILTINS + 1] = {
    SCALAR(1, "byte", BYTE, unsigned char, CKPT_UINT8),
    SCALAR(2, "bool", BOOL, bool, nullptr),
    OWNER(3, "string", char *, ckpt__string_methods),
    SCALAR(4, "size", UNSIGNED, size_t, CKPT_UINT64),
    SCALAR(5, "pid", SIGNED, pid_t, CKPT_INT32),
    SCALAR(6, "int", SIGNED, int, CKPT_INT32),
    SCALAR(7, "uint", UNSIGNED, unsigned, CKPT_UINT32),
    SCALAR(8, "int8", SIGNED, int8_t, nullptr),
    SCALAR(9, "int16", SIGNED, int16_t, nullptr),
    SCALAR(10, "int32", SIGNED, int32_t, nullptr),
    SCALAR(11, "int64", SIGNED, int64_t, nullptr),
    SCALAR(12, "uint8", UNSIGNED, uint8_t, nullptr),
    SCALAR(13, "uint16", UNSIGNED, uint16_t, nullptr),
    SCALAR(14, "uint32", UNSIGNED, uint32_t, nullptr),
    SCALAR(15, "uint64", UNSIGNED, uint64_t, nullptr),
    SCALAR(16, "float", FLOAT, float, nullptr),
    SCALAR(17, "double", FLOAT, double, nullptr),
    SCALAR(18, "half", FLOAT, uint16_t, nullptr),
    SCALAR(19, "bfloat16", BFLOAT, uint16_t, nullptr),
    SCALAR(20, "float_complex", COMPLEX, float _Complex, nullptr),
    SCALAR(21, "double_complex", COMPLEX, double _Complex, nullptr),
    SCALAR(22, "time", SIGNED, time_t, CKPT_INT64),
    RECORD(23, "timeval", struct timeval, timeval_fields),
    [24] = {FLAT(24, "null", CKPT__CLASS_NULL, 0, 1)},
    OWNER(25, "byte_object", ckpt_byte_object, ckpt__byte_object_methods),
    OWNER(26, "type", void *, ckpt__type_methods),
    OWNER(27, "buffer", void *, ckpt__buffer_methods),
    OWNER(28, "keyed", ckpt_keyed, ckpt__keyed_methods),
    RECORD(29, "proc_name", ckpt_proc_name, proc_name_fields),
    SCALAR(30, "job_id", UNSIGNED, uint32_t, nullptr),
    SCALAR(31, "rank", UNSIGNED, uint32_t, nullptr),
    SCALAR(32, "cmd", UNSIGNED, uint32_t, nullptr),
    RECORD(33, "proc_stats", ckpt_proc_stats, proc_stats_fields),
    RECORD(34, "node_stats", ckpt_node_stats, node_stats_fields),
    SCALAR(35, "char", CHAR, char, CKPT_UINT8),
};
