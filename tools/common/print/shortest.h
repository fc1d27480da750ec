/* The shortest decimal that reads back as a float, laid out as by ckpt__scalar_text. */
#ifndef TOOLS_COMMON_PRINT_SHORTEST_H
#define TOOLS_COMMON_PRINT_SHORTEST_H

enum { SHORTEST_ROOM = 24 };

/* They write no NUL, and return the text's end. */
char *shortest_double(char *text, double value);
char *shortest_float(char *text, float value);

#endif
