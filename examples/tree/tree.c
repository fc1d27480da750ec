/* Counts random words in a search tree: state made of pointers and strings, saved by callbacks.
 * It logs its progress to tree.log. Kill it whenever you like; the same command resumes it.
 *
 *     tree-example [STEPS]
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <ckpt.h>

enum { WORDS_A_STEP = 1000, LETTERS_MAX = 4 };

typedef struct node {
    char *word;
    int64_t count;
    struct node *left, *right;
} node;

static int check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "tree: %s\n", ckpt_error());
        exit(1);
    }
    return rc;
}

static void *need(void *thing, const char *what)
{
    if (!thing) {
        perror(what);
        exit(1);
    }
    return thing;
}

/* Each node is its word, its count and its two subtrees. A NULL word stands for an empty tree. */
static int pack_tree(const node *tree, ckpt_buffer *buffer)
{
    const char *word = tree ? tree->word : NULL;
    int rc = ckpt_pack(buffer, &word, 1, CKPT_STRING);
    if (rc < 0 || !tree || (rc = ckpt_pack(buffer, &tree->count, 1, CKPT_INT64)) < 0 ||
        (rc = pack_tree(tree->left, buffer)) < 0)
        return rc;
    return pack_tree(tree->right, buffer);
}

static int save_tree(void *root, ckpt_buffer *buffer)
{
    return pack_tree(*(node **)root, buffer);
}

static int load_tree(void *root, ckpt_buffer *buffer)
{
    char *word;
    int rc = ckpt_unpack_exact(buffer, &word, 1, CKPT_STRING);
    if (rc < 0 || !word)
        return rc;
    node *tree = *(node **)root = need(calloc(1, sizeof *tree), "tree");
    tree->word = word;
    if ((rc = ckpt_unpack_exact(buffer, &tree->count, 1, CKPT_INT64)) < 0 ||
        (rc = load_tree(&tree->left, buffer)) < 0)
        return rc;
    return load_tree(&tree->right, buffer);
}

static void free_tree(node *tree)
{
    if (!tree)
        return;
    free_tree(tree->left);
    free_tree(tree->right);
    free(tree->word);
    free(tree);
}

static int64_t count_word(node **place, const char *word)
{
    for (int order; *place && (order = strcmp(word, (*place)->word)) != 0;)
        place = order < 0 ? &(*place)->left : &(*place)->right;
    if (!*place) {
        *place = need(calloc(1, sizeof **place), "tree");
        (*place)->word = need(strdup(word), "tree");
    }
    return ++(*place)->count;
}

static unsigned draw(uint64_t *random, unsigned limit)
{
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*random >> 33) % limit;
}

static void advance(node **tree, uint64_t *random, int64_t step, FILE *log)
{
    char word[LETTERS_MAX + 1];
    int fresh = 0;
    for (int i = 0; i < WORDS_A_STEP; i++) {
        unsigned letters = 1 + draw(random, LETTERS_MAX);
        for (unsigned k = 0; k < letters; k++)
            word[k] = (char)('a' + draw(random, 26));
        word[letters] = '\0';
        fresh += count_word(tree, word) == 1;
    }
    fprintf(log, "%" PRId64 ",%d,%s\n", step, fresh, word);
}

static const node *commonest(const node *tree, const node *best)
{
    if (!tree)
        return best;
    best = commonest(tree->left, best);
    return commonest(tree->right, !best || tree->count > best->count ? tree : best);
}

static int64_t read_steps(int argc, char **argv)
{
    char *end = "";
    int64_t steps = argc > 1 ? strtoll(argv[1], &end, 10) : 20000;
    if (argc > 2 || *end || steps < 1) {
        fputs("usage: tree-example [STEPS]\n", stderr);
        exit(2);
    }
    return steps;
}

int main(int argc, char **argv)
{
    int64_t last = read_steps(argc, argv), step = 0;
    uint64_t random = 1;
    node *tree = NULL;
    FILE *log = need(fopen("tree.log", "a"), "tree.log");

    ckpt_job *job;
    check(ckpt_open("tree", NULL, &job));
    check(ckpt_fixed(job, "words a step", &(int){WORDS_A_STEP}, 1, CKPT_INT));
    check(ckpt_protect(job, "step", &step, 1, CKPT_INT64));
    check(ckpt_protect(job, "random", &random, 1, CKPT_UINT64));
    check(ckpt_protect_callbacks(job, "words", save_tree, load_tree, &tree));
    check(ckpt_protect_log(job, "log", "tree.log"));
    int rc = check(ckpt_resume(job));
    if (rc == CKPT_FRESH)
        fputs("step,new words,last word\n", log);
    fprintf(stderr, "tree: %s at step %" PRId64 "\n", step ? "resumed" : "started", step);

    while (step < last && rc != CKPT_STOP) {
        advance(&tree, &random, ++step, log);
        rc = check(ckpt_step(job, step));
    }
    const node *best = commonest(tree, NULL);
    if (rc != CKPT_STOP && best) {
        printf("\"%s\" came %" PRId64 " times\n", best->word, best->count);
        check(ckpt_finish(job));
    }
    check(ckpt_close(job));
    free_tree(tree);
    return fclose(log) == 0 ? 0 : 1;
}
