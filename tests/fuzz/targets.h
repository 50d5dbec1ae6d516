/* Each of weft's parsers, as a function of arbitrary bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name; /* its seeds are the files seeds/NAME.* */
    /* One of these three takes the input: each of its lines, the file, or its bytes. */
    bool (*read_line)(const char *line, GError **error);
    bool (*read_file)(const char *path, GError **error);
    bool (*read_bytes)(const uint8_t *bytes, size_t length, GError **error);
} FuzzTarget;

/* NULL past the last. */
const FuzzTarget *fuzz_target_at(size_t index);

/* Whether all the input was accepted. Aborts if it is refused without a message. The working folder
 * must hold seeds/, from which some targets take the files that go with their input. */
bool fuzz_once(const FuzzTarget *target, const uint8_t *bytes, size_t length);
