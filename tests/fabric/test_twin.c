#include "fabric/twin/twin.h"
#include "routing/routes.h"

static void assert_twin_found(GRand *random, const WeftFabric *generated)
{
    g_autoptr(WeftFabric) fabric = scramble(generated, random);
    g_autoptr(WeftTwin) twin = weft_twin_find(fabric);
    assert_non_null(twin);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t peer = fabric->ports[port].peer;
        if (peer == WEFT_NONE)
            continue;
        const WeftPort *own = &twin->fabric->ports[twin->ports[port]];
        assert_int_equal(own->device, twin->devices[fabric->ports[port].device]);
        assert_int_equal(own->peer, twin->ports[peer]);
    }
}

static void test_scrambled_fabrics_are_recognised(void **state)
{
    static WeftFabric *(*const makers[])(GRand *) = { random_grid, random_hyperx,
                                                      random_dragonfly };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 450; i++) {
        g_autoptr(WeftFabric) fabric = makers[i % G_N_ELEMENTS(makers)](random);
        bool is_one_group = fabric->shape == WEFT_SHAPE_DRAGONFLY && fabric->dragonfly.groups == 1;
        if (fabric->switch_count > 2 && !is_one_group)
            assert_twin_found(random, fabric);
    }
}

static void test_at_real_sizes(void **state)
{
    static const char *const specs[] = {
        "torus:16x16x16",
        "torus:4x4x4x8x2",
        "torus:3000",
        "mesh:100x7x2",
        "hypercube:10",
        "hyperx:12x8x8,hosts=4",
        "dragonfly:p=8,a=16,h=8",
        "dragonfly:p=8,a=16,h=8,groups=9",
        "dragonfly:p=8,a=16,h=8,groups=33",
        "dragonfly:p=8,a=16,h=8,hosts=5000",
        "dragonfly+:p=8,leaves=8,spines=8,h=8",
        "dragonfly+:p=18,leaves=18,spines=18,h=18,groups=10",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(WeftFabric) fabric = generate(specs[i]);
        assert_twin_found(random, fabric);
    }
}

/* Two cables that swap ends leave every count as it was. */
static void test_a_miscabled_fabric_has_no_twin(void **state)
{
    static const char *const specs[] = { "torus:8x8", "hyperx:5x5", "dragonfly:p=2,a=6,h=3" };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(WeftFabric) fabric = generate(specs[i]);
        uint32_t one = fabric->first_port[12], other = fabric->first_port[fabric->switch_count - 4];
        uint32_t one_peer = fabric->ports[one].peer, other_peer = fabric->ports[other].peer;
        fabric->ports[one].peer = other_peer;
        fabric->ports[other_peer].peer = one;
        fabric->ports[other].peer = one_peer;
        fabric->ports[one_peer].peer = other;
        assert_null(weft_twin_find(fabric));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scrambled_fabrics_are_recognised),
        cmocka_unit_test(test_at_real_sizes),
        cmocka_unit_test(test_a_miscabled_fabric_has_no_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
