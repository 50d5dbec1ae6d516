/* Writes Chakra traces byte by byte, so that no test relies on weft's own schema. */
#pragma once

#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static inline void put_number(GString *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Field 0 makes a record of a file, which has only a length. */
static inline void put_bytes(GString *out, unsigned field, const char *bytes, size_t length)
{
    if (field)
        put_varint(out, field << 3 | 2);
    put_varint(out, length);
    g_string_append_len(out, bytes, (gssize)length);
}

static inline void put_attribute(GString *node, const char *key, const char *value)
{
    g_autoptr(GString) attribute = g_string_new(NULL);
    put_bytes(attribute, 1, key, strlen(key));
    if (g_str_equal(key, "pg_name"))
        put_bytes(attribute, 29, value, strlen(value));
    else if (g_str_equal(key, "involved_dim"))
        put_bytes(attribute, 28, value[0] == '0' ? "\n\1\0" : "\n\1\1", 3);
    else
        put_number(attribute, g_str_equal(key, "is_cpu_op") ? 27 : 9, strtoll(value, NULL, 10));
    put_bytes(node, 10, attribute->str, attribute->len);
}

static inline void put_word(GString *node, const char *key, const char *value)
{
    static const char *const fields[] = {
        [1] = "id", [3] = "type", [4] = "control", [5] = "after", [7] = "us"
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(fields); i++)
        if (g_strcmp0(key, fields[i]) == 0) {
            put_number(node, i, strtoull(value, NULL, 10));
            return;
        }
    if (!g_str_equal(key, "inputs")) {
        put_attribute(node, key, value);
        return;
    }
    g_autoptr(GString) inputs = g_string_new(NULL);
    put_bytes(inputs, 1, value, strlen(value));
    put_bytes(node, 8, inputs->str, inputs->len);
}

/* Nodes are parted by semicolons, as in "id=1 type=4 us=5;id=2 type=4 after=1 tid=7". */
static inline GString *encode_nodes(const char *text)
{
    GString *file = g_string_new("\7\n\0050.0.4");
    g_auto(GStrv) lines = g_strsplit(text, ";", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GString) node = g_string_new(NULL);
        g_auto(GStrv) words = g_strsplit_set(*line, " =", -1);
        for (char **word = words; *word; word += 2)
            put_word(node, word[0], word[1]);
        put_bytes(file, 0, node->str, node->len);
    }
    return file;
}

static inline const char *write_bytes(const char *name, const GString *bytes, size_t length)
{
    const char *path = scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    (void)remove(path);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents_full(path, bytes->str, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL));
    return path;
}

static inline const char *write_nodes(const char *name, const char *text)
{
    g_autoptr(GString) bytes = encode_nodes(text);
    return write_bytes(name, bytes, bytes->len);
}

/* Writes t.0.et and so on in a new folder, from ranks parted by bars, and returns that folder. */
static inline const char *write_trace(const char *text)
{
    static unsigned count;
    g_autofree char *folder = g_strdup_printf("trace%u", count++);
    g_auto(GStrv) ranks = g_strsplit(text, "|", -1);
    for (unsigned rank = 0; ranks[rank]; rank++) {
        g_autofree char *name = g_strdup_printf("%s/t.%u.et", folder, rank);
        write_nodes(name, ranks[rank]);
    }
    return scratch_path(folder);
}
