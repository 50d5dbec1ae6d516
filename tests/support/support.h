/* What every test needs: cmocka, comparisons of reals, and files to read. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_within_share(actual, expected, share)                                               \
    assert_near(actual, expected, (share) * (expected))
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* The path of a file in the reference folder beside the checkout. If it is absent, says so and
 * skips the test, so call it before allocating anything. The string is interned. */
const char *shared_path_or_skip(const char *relative);

/* A path in a folder that is removed when the test program ends. The string is interned. */
const char *scratch_path(const char *name);

/* Writes text to scratch_path(name) and returns that path. */
const char *scratch_file(const char *name, const char *text);

/* Asserts that it can be read. `length` may be NULL. The caller frees the bytes. */
char *file_contents(const char *path, size_t *length);

/* Both ends are included. */
static inline uint32_t draw_between(GRand *random, uint32_t least, uint32_t most)
{
    return (uint32_t)g_rand_int_range(random, (gint32)least, (gint32)most + 1);
}

static inline uint32_t draw_below(GRand *random, uint32_t limit)
{
    return draw_between(random, 0, limit - 1);
}

/* Long statistical tests give the same figures in every build. So they take only one case in so
 * many under the sanitisers, where they run five times slower, and if WEFT_TEST_SAMPLE is set. */
static inline size_t cases_a_step(size_t when_sampled)
{
#ifdef __SANITIZE_ADDRESS__
    return when_sampled;
#else
    return g_getenv("WEFT_TEST_SAMPLE") ? when_sampled : 1;
#endif
}
