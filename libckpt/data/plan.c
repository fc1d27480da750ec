#include "libckpt/data/node.h"

#include <stdlib.h>

#include "libckpt/data/array.h"

/* Unrolling stops here, which keeps a plan within a fixed multiple of its type's arguments. */
enum { UNROLL_RUNS = 16, UNROLL_BLOCKS = 256 };

/* The parts of a plan that is being built. */
typedef struct {
    ckpt__plan *parts;
    size_t count;
} part_list;

static ckpt__plan run_at(ptrdiff_t offset, size_t size)
{
    return (ckpt__plan){.size = size, .runs = size > 0, .offset = offset};
}

ckpt__plan ckpt__plan_repeat(const ckpt__plan *body, size_t count, ptrdiff_t stride)
{
    if (count == 0 || body->size == 0)
        return run_at(0, 0);
    if (count == 1)
        return *body;
    if (body->kind == CKPT__PLAN_RUN && stride == (ptrdiff_t)body->size)
        return run_at(body->offset, count * body->size);
    ckpt__plan loop = {CKPT__PLAN_LOOP, count * body->size, count * body->runs,
                       .count = count,  .stride = stride,   .part = body};
    if (body->kind == CKPT__PLAN_LOOP && stride == (ptrdiff_t)body->count * body->stride) {
        loop.offset = body->offset;
        loop.count *= body->count;
        loop.stride = body->stride;
        loop.part = body->part;
    }
    return loop;
}

int ckpt__plan_runs(const ckpt__plan *plan, ptrdiff_t offset, ckpt__run_fn *visit, void *context)
{
    int rc = 0;
    offset += plan->offset;
    if (plan->kind == CKPT__PLAN_RUN)
        return plan->size ? visit(context, offset, plan->size) : 0;
    for (size_t i = 0; rc == 0 && i < plan->count; i++) {
        if (plan->kind == CKPT__PLAN_RUNS)
            rc = visit(context, offset + plan->offsets[i], plan->starts[i + 1] - plan->starts[i]);
        else if (plan->kind == CKPT__PLAN_PARTS)
            rc = ckpt__plan_runs(&plan->part[i], offset, visit, context);
        else
            rc = ckpt__plan_runs(plan->part, offset + (ptrdiff_t)i * plan->stride, visit, context);
    }
    return rc;
}

static int add_part(part_list *list, ckpt__plan part)
{
    ckpt__plan *last = list->count ? &list->parts[list->count - 1] : nullptr;
    if (last && last->kind == CKPT__PLAN_RUN && part.kind == CKPT__PLAN_RUN &&
        last->offset + (ptrdiff_t)last->size == part.offset) {
        last->size += part.size;
        return CKPT_OK;
    }
    if (ckpt__grow(&list->parts, list->count, sizeof *list->parts) < 0)
        return CKPT_ENOMEM;
    list->parts[list->count++] = part;
    return CKPT_OK;
}

static int add_run(void *context, ptrdiff_t offset, size_t size)
{
    return add_part(context, run_at(offset, size));
}

static int add_plan(part_list *list, ckpt__plan plan, ptrdiff_t offset, bool unroll)
{
    if (plan.size == 0 || (unroll && plan.runs <= UNROLL_RUNS))
        return ckpt__plan_runs(&plan, offset, add_run, list);
    plan.offset += offset;
    return add_part(list, plan);
}

static ckpt__plan plan_of_block(ckpt__block block)
{
    const ckpt_type *base = ckpt__node(block.type);
    return ckpt__plan_repeat(&base->plan, block.count, base->extent);
}

static int add_vector(ckpt_type *type, part_list *list)
{
    ckpt__plan block = plan_of_block(ckpt__block_at(type, 0));
    if (block.size == 0)
        return CKPT_OK;
    const ckpt__plan *body = ckpt__type_allocate(type, &block, sizeof block);
    if (!body)
        return ckpt__no_memory();
    ptrdiff_t stride = (ptrdiff_t)ckpt__block_at(type, 1).offset;
    return add_plan(list, ckpt__plan_repeat(body, ckpt__blocks(type), stride), 0, true);
}

static int add_blocks(ckpt_type *type, part_list *list)
{
    size_t blocks = ckpt__blocks(type);
    if (ckpt__is_vector(type) && blocks > 1)
        return add_vector(type, list);
    int rc = CKPT_OK;
    for (size_t i = 0; rc == CKPT_OK && i < blocks; i++) {
        ckpt__block block = ckpt__block_at(type, i);
        if (block.count)
            rc = add_plan(list, plan_of_block(block), (ptrdiff_t)block.offset,
                          blocks <= UNROLL_BLOCKS);
    }
    return rc;
}

/* Returns how many windows cover the runs, or 0 if they are too many or do not ascend. */
static size_t cover(const part_list *list, ckpt__window windows[CKPT__WINDOWS_MAX])
{
    size_t count = 0;
    ptrdiff_t at = list->parts[0].offset;
    for (const ckpt__plan *run = list->parts; run < list->parts + list->count; run++) {
        if (run->offset < at)
            return 0;
        for (at = run->offset; at < run->offset + (ptrdiff_t)run->size; at++) {
            if (count == 0 || at - windows[count - 1].offset >= CKPT__WINDOW) {
                if (count == CKPT__WINDOWS_MAX)
                    return 0;
                windows[count++] = (ckpt__window){at, 0};
            }
            windows[count - 1].mask |= UINT64_C(1) << (at - windows[count - 1].offset);
        }
    }
    return count;
}

static int keep_runs(ckpt_type *type, const part_list *list)
{
    ckpt__plan *plan = &type->plan;
    ckpt__window windows[CKPT__WINDOWS_MAX];
    plan->kind = CKPT__PLAN_RUNS;
    plan->nwindows = cover(list, windows);
    plan->windows = ckpt__type_allocate(type, windows, plan->nwindows * sizeof *windows);
    ptrdiff_t *offsets = ckpt__type_allocate(type, nullptr, list->count * sizeof *offsets);
    if (!offsets || !plan->windows)
        return ckpt__no_memory();
    plan->offsets = offsets;
    plan->run_size = list->parts[0].size;
    for (size_t i = 0; i < list->count; i++) {
        offsets[i] = list->parts[i].offset;
        if (list->parts[i].size != plan->run_size)
            plan->run_size = 0;
    }
    return CKPT_OK;
}

static int keep_list(ckpt_type *type, const part_list *list)
{
    ckpt__plan *plan = &type->plan;
    size_t *starts = ckpt__type_allocate(type, nullptr, (list->count + 1) * sizeof *starts);
    if (!starts)
        return ckpt__no_memory();
    *plan = (ckpt__plan){CKPT__PLAN_PARTS, type->size, .count = list->count, .starts = starts};
    for (size_t i = 0; i < list->count; i++) {
        starts[i + 1] = starts[i] + list->parts[i].size;
        plan->runs += list->parts[i].runs;
    }
    if (plan->runs == plan->count)
        return keep_runs(type, list);
    plan->part = ckpt__type_allocate(type, list->parts, list->count * sizeof *list->parts);
    return plan->part ? CKPT_OK : ckpt__no_memory();
}

int ckpt__plan_compile(ckpt_type *type)
{
    part_list list = {};
    int rc = add_blocks(type, &list);
    if (rc == CKPT_OK && list.count == 1)
        type->plan = list.parts[0];
    if (rc == CKPT_OK && list.count > 1)
        rc = keep_list(type, &list);
    free(list.parts);
    type->dense = type->plan.kind == CKPT__PLAN_RUN && type->plan.offset == 0 &&
                  (ptrdiff_t)type->size == type->extent;
    return rc;
}
