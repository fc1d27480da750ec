/* What tests ask of the product again and again. */
#include "tests/support/harness.h"

static void release_json(void *value)
{
    json_decref(value);
}

json_t *parse_json(const char *source)
{
    json_error_t error;
    json_t *value = json_loads(source, JSON_DECODE_ANY, &error);
    if (!value)
        fail_with("not JSON (%s):\n%s", error.text, source);
    return at_test_end(value, release_json);
}

static const json_t *member(const json_t *object, const char *key, json_type type)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_typeof(value) != type)
        fail_with("no \"%s\" of the right type in:\n%s", key,
                  object ? (char *)at_test_end(json_dumps(object, JSON_ENCODE_ANY), free) : "");
    return value;
}

int64_t json_number_at(const json_t *object, const char *key)
{
    return json_integer_value(member(object, key, JSON_INTEGER));
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(member(object, key, JSON_STRING));
}

json_t *snapshots(const char *job)
{
    return RUN_JSON("ckpt", "ls", job, "--json");
}

int64_t newest(const char *job, const char *key)
{
    process *ls = RUN("ckpt", "ls", job, "--json");
    if (ls->status != 0) {
        expect_failure(ls);
        return -1;
    }
    json_t *list = parse_json(output(ls));
    size_t count = json_array_size(list);
    return count ? json_number_at(json_array_get(list, count - 1), key) : -1;
}

int64_t resumed_step(process *job)
{
    WAIT_UNTIL(has_ended(job) || strchr(output(job), '\n'));
    const char *said = output(job);
    if (strncmp(said, "fresh\n", strlen("fresh\n")) == 0)
        return 0;
    if (strncmp(said, "restored ", strlen("restored ")) != 0)
        fail_with("%s did not resume:\n%s%s", job->command, said, errors(job));
    return last_number(said, "restored ");
}

pid_t find_daemon(const char *store)
{
    char *path = realpath(store, nullptr);
    if (!path)
        return 0;
    const char *pattern = text("*ckptd *--store[ =]%s", path);
    free(path);
    pid_t pid = 0;
    if (!find_processes(pattern, &pid, 1))
        find_processes(text("%s *", pattern), &pid, 1);
    return pid;
}

void kill_daemon(const char *store)
{
    pid_t pid = find_daemon(store);
    if (pid)
        kill_pid(pid);
}
