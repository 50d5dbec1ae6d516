/* A document's values as people read them. */
#pragma once

#include "config/settings.h"
#include "report/columns.h"
#include "report/status.h"

typedef enum {
    WEFT_SHOW_PLAIN,   /* text, a count, yes or no, or a real to four figures */
    WEFT_SHOW_RARE,    /* a count that is left out when it is 0 */
    WEFT_SHOW_SEVERAL, /* a count that is left out when it is 1 */
    WEFT_SHOW_RATIO,   /* left out when it is 1 */
    WEFT_SHOW_AMOUNT,  /* money or power: never an exponent, and decimals only if it has some */
    WEFT_SHOW_LOAD,
    WEFT_SHOW_PERCENT,
    WEFT_SHOW_FACTOR,
    WEFT_SHOW_BYTES,
    WEFT_SHOW_NS,
    WEFT_SHOW_GBPS,
    WEFT_SHOW_LARGE,     /* as 8.03 billion */
    WEFT_SHOW_BANDWIDTH, /* Gb/s, and beside them the GB/s of nccl-tests */
} WeftShow;

/* Lists of these end with a NULL label. */
typedef struct {
    const char *label;
    const char *path; /* dotted */
    WeftShow show;
} WeftField;

/* The fields of a fabric's structure. */
extern const WeftField weft_structure_fields[];

/* A dash for null. The text of a string is not here: it may be longer than a label. */
WeftLabel weft_show_number(json_t *value, WeftShow show);
WeftLabel weft_show_at(json_t *document, const char *dotted_path, WeftShow show);
/* "1 host", "2 switches". */
WeftLabel weft_show_count(double count, const char *noun);
/* The number at a dotted path, or 0. */
double weft_number_at(json_t *document, const char *dotted_path);
/* The string at a dotted path, or a dash. */
const char *weft_text_at(json_t *document, const char *dotted_path);

void weft_columns_add_value(WeftColumns *table, json_t *value, WeftShow show);

/* Those fields for which any object of a list has a value. The caller frees them. */
WeftField *weft_known_fields(const WeftField *fields, json_t *objects);

/* Adds to the last row each field of an object or, for NULL, its label. */
void weft_columns_add_cells(WeftColumns *table, const WeftField *fields, json_t *object);
/* Adds a row for each known field: its label, then its value in each of the objects. */
void weft_columns_add_fields(WeftColumns *table, const WeftField *fields, json_t *objects);
/* A table of those rows for one object. */
WeftColumns *weft_columns_of(const WeftField *fields, json_t *object);
/* After a blank line, the labels and a row for each object; or nothing if there is none. */
void weft_write_list(GString *out, const WeftField *fields, json_t *objects, unsigned left_columns);

/* "a, b and 3 more", from a list of strings. The caller frees it. */
char *weft_join_texts(json_t *texts, size_t most);

/* A list of one CSV row: the fabric, then the fields. */
json_t *weft_row_of_fields(json_t *document, const WeftField *fields);

/* The path of what names a run's traffic: its trace, or else its pattern. */
const char *weft_traffic_path(json_t *run);

/* The fabric, its size and its routing, in one line that the caller frees. */
char *weft_describe_setup(json_t *document);
