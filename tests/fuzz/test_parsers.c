/* A short, repeatable fuzzing of every parser. scripts/fuzz does the long one. */
#include "fuzz/targets.h"
#include "support/support.h"

#include <glob.h>
#include <unistd.h>

enum {
    MUTANTS_A_SEED = 60,
    LONGEST_PIECE = 40,
};

static gssize draw(GRand *random, size_t most)
{
    return g_rand_int_range(random, 0, (gint32)most + 1);
}

static void mutate(GString *input, GRand *random)
{
    static const char *const words[] = {
        "0",     "-1",   "255", "65536", "4294967296", "18446744073709551616",
        "1e308", "nan",  "\n",  " ",     ",",          ":",
        "=",     "\"",   "[",   "]",     "{",          "}",
        "@",     "\xff",
    };
    gssize at = draw(random, input->len);
    gssize length = draw(random, MIN(LONGEST_PIECE, input->len - at));
    g_autofree char *piece = g_memdup2(input->str + at, length + 1);
    switch (draw(random, 4)) {
    case 0:
        g_string_erase(input, at, length);
        break;
    case 1:
        g_string_insert_len(input, draw(random, input->len), piece, length);
        break;
    case 2:
        g_string_overwrite_len(input, at, &(char){ (char)draw(random, UINT8_MAX) }, 1);
        break;
    case 3:
        g_string_truncate(input, at);
        break;
    default:
        g_string_insert(input, at, words[draw(random, G_N_ELEMENTS(words) - 1)]);
    }
}

static void fuzz_seed(const FuzzTarget *target, const char *path)
{
    size_t length;
    g_autofree char *seed = file_contents(path, &length);
    if (!fuzz_once(target, (const uint8_t *)seed, length))
        fail_msg("%s is refused, so its mutants would test little", path);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < MUTANTS_A_SEED; i++) {
        g_autoptr(GString) input = g_string_new_len(seed, (gssize)length);
        for (gssize more = draw(random, 2); more >= 0; more--)
            mutate(input, random);
        fuzz_once(target, (const uint8_t *)input->str, input->len);
    }
}

static void every_mutant_is_read_or_refused(void **state)
{
    const FuzzTarget *target;
    for (size_t i = 0; (target = fuzz_target_at(i)); i++) {
        g_autofree char *pattern = g_strconcat("seeds/", target->name, ".*", NULL);
        glob_t seeds;
        assert_int_equal(glob(pattern, 0, NULL, &seeds), 0);
        for (size_t k = 0; k < seeds.gl_pathc; k++)
            fuzz_seed(target, seeds.gl_pathv[k]);
        globfree(&seeds);
    }
}

int main(void)
{
    if (chdir(WEFT_SOURCE_DIR "/tests/fuzz") != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mutant_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
