/* Reading the text files that users bring. */
#pragma once

#include "base/error.h"

typedef struct {
    char *name;  /* for messages: the path, or "standard input" */
    char *chars; /* valid UTF-8 without a BOM; lines end in \n alone; NUL-terminated */
    size_t length;
    bool had_byte_order_mark, had_carriage_returns; /* which other programs may not forgive */
} WeftText;

/* Reads a plain or gzipped file whole. "-" is standard input. */
WeftText *weft_text_read(const char *path, GError **error);
/* The same, for a format in which an empty file has a meaning. */
WeftText *weft_text_read_even_if_empty(const char *path, GError **error);
void weft_text_free(WeftText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftText, weft_text_free)

/* Walks the lines: for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) */
typedef struct {
    const WeftText *text;
    const char *start; /* this line without its surrounding blanks; not NUL-terminated */
    size_t length;
    size_t number; /* from 1 */
    const char *rest;
} WeftLines;

WeftLines weft_lines(const WeftText *text);
bool weft_lines_next(WeftLines *lines);

typedef bool WeftLineReader(void *data, const WeftLines *line, GError **error);

/* For a file that may not fit in memory: hands over its lines as they are read. Of the text that it
 * returns, only the name is of use. */
WeftText *weft_text_scan(const char *path, WeftLineReader *read_line, void *data, GError **error);

/* Refuses with "NAME:LINE: cause", and returns false. */
bool weft_refuse_line(GError **error, const WeftText *text, size_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A valid UTF-8 copy in which control characters are spelt out, as in \x1b. */
char *weft_printable(const char *text);
