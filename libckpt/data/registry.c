#include "libckpt/data/bytes.h"
#include "libckpt/data/node.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name; /* follows the entry in its allocation */
    const ckpt_type *type;
} entry;

struct ckpt_registry {
    void *by_name;       /* a search tree, which owns the entries */
    ckpt_buffer entries; /* pointers to them, in the order added */
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static void free_entry(void *pointer)
{
    ckpt_type_release(((entry *)pointer)->type);
    free(pointer);
}

ckpt_registry *ckpt_registry_new(void)
{
    ckpt_registry *registry = calloc(1, sizeof *registry);
    if (!registry)
        (void)ckpt__no_memory();
    return registry;
}

void ckpt_registry_free(ckpt_registry *registry)
{
    if (!registry)
        return;
    tdestroy(registry->by_name, free_entry);
    ckpt__buffer_destroy(&registry->entries);
    free(registry);
}

static const ckpt_type *look_up(const ckpt_registry *registry, const char *name)
{
    for (uintptr_t number = 1; number <= CKPT__BUILTINS; number++)
        if (strcmp(name, ckpt__builtins[number].name) == 0)
            return CKPT_BUILTIN(number);
    entry **found =
        registry ? tfind(&(entry){name, nullptr}, &registry->by_name, compare_entries) : nullptr;
    return found ? (*found)->type : nullptr;
}

int ckpt_registry_add(ckpt_registry *registry, const char *name, const ckpt_type *type)
{
    if (!registry)
        return ckpt__fail(CKPT_EINVAL, "the registry is NULL; make one with ckpt_registry_new");
    int rc;
    if ((rc = ckpt__check_name(name)) < 0 || (rc = ckpt__type_check(type)) < 0 ||
        (rc = ckpt__buffer_reserve(&registry->entries, sizeof(void *))) < 0)
        return rc;
    if (look_up(registry, name))
        return ckpt__fail(CKPT_EINVAL, "the registry already has a type named '%s'", name);
    size_t size = strlen(name) + 1;
    entry *added = malloc(sizeof *added + size);
    if (added)
        *added = (entry){memcpy(added + 1, name, size), type};
    if (!added || !tsearch(added, &registry->by_name, compare_entries)) {
        free(added);
        return ckpt__no_memory();
    }
    ckpt_type_retain(type);
    return ckpt__put(&registry->entries, &added, sizeof(void *));
}

int ckpt_registry_find(const ckpt_registry *registry, const char *name, const ckpt_type **type)
{
    int rc = type ? ckpt__check_name(name) : ckpt__fail(CKPT_EINVAL, "the result's place is NULL");
    if (rc == CKPT_OK && !(*type = look_up(registry, name)))
        return ckpt__fail(CKPT_ENOENT, "the registry has no type named '%s'", name);
    return rc;
}

size_t ckpt_registry_count(const ckpt_registry *registry)
{
    return CKPT__BUILTINS + (registry ? registry->entries.size / sizeof(void *) : 0);
}

int ckpt_registry_at(const ckpt_registry *registry, size_t index, const char **name,
                     const ckpt_type **type)
{
    size_t count = ckpt_registry_count(registry);
    if (index >= count)
        return ckpt__fail(CKPT_ENOENT, "index %zu is past the registry's %zu types", index, count);
    entry found = index < CKPT__BUILTINS
                      ? (entry){ckpt__builtins[index + 1].name, CKPT_BUILTIN(index + 1)}
                      : *((entry **)(void *)registry->entries.bytes)[index - CKPT__BUILTINS];
    if (name)
        *name = found.name;
    if (type)
        *type = found.type;
    return CKPT_OK;
}
