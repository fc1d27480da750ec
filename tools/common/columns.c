#include "tools/common/columns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libckpt/data/array.h"
#include "libckpt/data/error.h"

typedef struct {
    column_list *list;
    char name[(CKPT_DEPTH_MAX + 1) * (CKPT_NAME_MAX + 24)];
} listing;

static int add_column(column_list *list, const char *name, uint64_t offset, ckpt__form form)
{
    if (list->count == COLUMNS_MAX)
        return ckpt__fail(
            CKPT_ELIMIT,
            "an element would take more than %d columns; name one field, as in REGION.FIELD",
            COLUMNS_MAX);
    if (ckpt__grow(&list->columns, list->count, sizeof *list->columns) < 0)
        return CKPT_ENOMEM;
    char *copy = strdup(name);
    list->columns[list->count++] = (column){copy, offset, form};
    return copy ? CKPT_OK : ckpt__no_memory();
}

static int add_values(listing *self, char *end, uint64_t offset, ckpt__form form);

static int add_value(listing *self, char *end, uint64_t offset, ckpt__form form)
{
    if (form.kind != CKPT__CLASS_STRUCT)
        return add_column(self->list, self->name, offset, form);
    int rc = CKPT_OK;
    if (end > self->name)
        *end++ = '.';
    for (size_t i = 0; rc == CKPT_OK && i < ckpt__type_members(form.element); i++) {
        ckpt__member member = ckpt__type_member(form.element, i);
        rc = add_values(self, stpcpy(end, member.name), offset + member.offset, member.form);
    }
    return rc;
}

static int add_values(listing *self, char *end, uint64_t offset, ckpt__form form)
{
    if (form.width == 0 || form.count == 0)
        return CKPT_OK;
    if (form.count == 1 || form.kind == CKPT__CLASS_CHAR)
        return add_value(self, end, offset, form);
    int rc = CKPT_OK;
    ckpt__form one = {form.element, 1, form.kind, form.width};
    for (uint64_t i = 0; rc == CKPT_OK && i < form.count; i++)
        rc = add_value(self, end + sprintf(end, "[%" PRIu64 "]", i), offset + i * form.width, one);
    return rc;
}

int columns_list(const ckpt_type *element, column_list *list)
{
    *list = (column_list){};
    listing self = {list, ""};
    return add_values(&self, self.name, 0, ckpt__type_form(element));
}

void columns_clear(column_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->columns[i].name);
    free(list->columns);
    *list = (column_list){};
}

size_t columns_text_length(const char *chars, size_t room)
{
    while (room && !chars[room - 1])
        room--;
    return room;
}
