/* The ring of bits, against a set that forgets nothing. */
#include "support/support.h"
#include "transport/window/receipts.h"

enum {
    PAIRS = 3,
    STEPS = 20000,
};

/* Numbers leap, since a sender counts over all its destinations, and copies come late. */
static void compare_with_a_set(uint32_t window)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(window);
    g_autoptr(GHashTable) receipts = weft_receipts_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t highest[PAIRS] = { 0 };
    for (int step = 0; step < STEPS; step++) {
        size_t pair = (size_t)g_rand_int_range(random, 0, PAIRS);
        gint32 leap = step % 50 ? 3 : 3 * (gint32)window + 130;
        int64_t offset = g_rand_int_range(random, step % 50 ? -(gint32)window - 3 : 0, leap);
        uint64_t sequence = (uint64_t)MAX((int64_t)highest[pair] + offset, 0);
        bool is_new = g_hash_table_add(seen, GSIZE_TO_POINTER(sequence * PAIRS + pair)) &&
                      sequence + window > highest[pair];
        highest[pair] = MAX(highest[pair], sequence);
        assert_int_equal(weft_receipts_add(receipts, GSIZE_TO_POINTER(pair), window, sequence),
                         is_new);
    }
}

static void a_number_is_new_once(void **state)
{
    static const uint32_t windows[] = { 1, 2, 50, 63, 64, 65, 128, 1000 };
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        compare_with_a_set(windows[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_new_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
