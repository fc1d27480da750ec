/* The fenced listings of a Markdown page. */
#ifndef TESTS_DOCS_LISTINGS_H
#define TESTS_DOCS_LISTINGS_H

typedef struct {
    const char *language; /* "" if the fence names none */
    const char *body;
    int line;         /* of the opening fence */
    char *rest;       /* start with the page's text here, which is cut up */
    int lines_passed; /* and with 0 here */
} listing;

bool next_listing(listing *);

/* The first listing that holds `part`, of a page such as "docs/guide.md". Fails the test if none.
 */
const char *listing_with(const char *page, const char *part);

#endif
