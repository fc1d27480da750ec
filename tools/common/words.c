#include "tools/common/words.h"

#include <stdlib.h>
#include <string.h>

#include "libckpt/data/error.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

static void quote(FILE *line, const char *word, bool first)
{
    /* A first word with '=' would be an assignment. */
    if (*word && !word[strspn(word, PLAIN)] && !(first && strchr(word, '='))) {
        fputs(word, line);
        return;
    }
    fputc('\'', line);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", line);
        else
            fputc(*word, line);
    fputc('\'', line);
}

char *words_quote(char *const *words)
{
    char *text = nullptr;
    size_t size;
    FILE *line = open_memstream(&text, &size);
    if (!line)
        return nullptr;
    for (size_t i = 0; words[i]; i++) {
        fputs(i ? " " : "", line);
        quote(line, words[i], i == 0);
    }
    bool failed = ferror(line);
    if (fclose(line) == 0 && !failed)
        return text;
    free(text);
    return nullptr;
}

/* Copies the word at *at to `word`, and moves past it. */
static int unquote(const char **at, const char *end, char *word)
{
    bool quoted = false;
    for (; *at < end && (quoted || **at != ' '); ++*at)
        if (**at == '\'')
            quoted = !quoted;
        else if (!quoted && **at == '\\' && *at + 1 < end)
            *word++ = *++*at;
        else
            *word++ = **at;
    *word = '\0';
    return quoted ? ckpt__fail(CKPT_EINVAL, "a quote in the command is never closed") : CKPT_OK;
}

int words_split(const char *line, char ***words)
{
    size_t length = strlen(line);
    char *word = malloc(length + 1);
    char **list = calloc(length / 2 + 2, sizeof *list);
    int rc = word && list ? CKPT_OK : ckpt__no_memory();
    const char *end = line + length;
    for (size_t count = 0; rc == CKPT_OK && (line += strspn(line, " ")) < end; count++)
        if ((rc = unquote(&line, end, word)) == CKPT_OK && !(list[count] = strdup(word)))
            rc = ckpt__no_memory();
    free(word);
    if (rc < 0)
        words_free(list);
    *words = rc < 0 ? nullptr : list;
    return rc;
}

int words_of_launcher(const store_info *info, char ***words)
{
    char **lines;
    *words = nullptr;
    int rc = words_unpack(info->launcher, &lines);
    if (rc == CKPT_OK)
        rc = words_split(lines[0] ? lines[0] : "", words);
    words_free(lines);
    return rc;
}
