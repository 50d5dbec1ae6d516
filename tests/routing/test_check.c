/* The checker, against theory, routes made by hand, and the simulator. */
#include "routing/check.h"
#include "routing/routes.h"
#include "support/program.h"

/* On a ring, port 0 leads to the next switch. */
static size_t clockwise(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    hops[0] = (WeftHop){ 0 };
    return 1;
}

static void a_one_way_ring_is_one_cycle(void **state)
{
    g_autoptr(WeftFabric) ring = generate("torus:6");
    WeftRouting routing = { .fabric = ring, .candidates = clockwise, .lane_count = 1 };
    g_auto(WeftRouteCheck) check = weft_check_routes(&routing, NULL);
    assert_non_null(check.cycle);
    assert_int_equal(check.cycle->len, 6);
    assert_int_equal(check.unreachable_pairs, 0);
    assert_int_equal(check.longest_path_links, 5 + 2);
    assert_near(check.most_paths, 1 + 2 + 3 + 4 + 5, 0);

    bool never_blocks[6] = { [2] = true };
    g_auto(WeftRouteCheck) lossy = weft_check_routes(&routing, never_blocks);
    assert_null(lossy.cycle);
}

/* On a torus with sides of 4, upwards in either dimension that is not done. */
static size_t up_in_any_order(const WeftRouting *routing, const WeftRouteQuery *query,
                              WeftHop *hops)
{
    size_t count = 0;
    if (query->at % 4 != query->destination_switch % 4)
        hops[count++] = (WeftHop){ .port = 0 };
    if (query->at / 4 != query->destination_switch / 4)
        hops[count++] = (WeftHop){ .port = 2 };
    return count;
}

static void a_bubble_saves_a_ring_but_not_a_cycle_of_rings(void **state)
{
    g_autoptr(WeftFabric) ring = generate("torus:4"), torus = generate("torus:4x4");
    WeftRouting routing = {
        .fabric = ring, .candidates = up_in_any_order, .lane_count = 1, .bubble_lanes = 1
    };
    g_auto(WeftRouteCheck) alone = weft_check_routes(&routing, NULL);
    assert_true(alone.is_complete);
    assert_null(alone.cycle);

    /* A cycle with a turn goes once round in each dimension. */
    routing.fabric = torus;
    g_auto(WeftRouteCheck) crossed = weft_check_routes(&routing, NULL);
    assert_non_null(crossed.cycle);
    assert_int_equal(crossed.cycle->len, 4 + 4);
}

/* The second switch sends the third host's packets back where they came from. */
static size_t with_a_loop(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    hops[0] = (WeftHop){ .port = query->at == 1 && query->destination == 2 };
    return 1;
}

static size_t off_the_end(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    hops[0] = (WeftHop){ .port = query->destination < query->at && query->destination != 1 };
    return 1;
}

static void loops_and_dead_ends_leave_pairs_unreachable(void **state)
{
    g_autoptr(WeftFabric) ring = generate("torus:4");
    WeftRouting routing = { .fabric = ring, .candidates = with_a_loop, .lane_count = 1 };
    g_auto(WeftRouteCheck) looped = weft_check_routes(&routing, NULL);
    assert_int_equal(looped.unreachable_pairs, 3);
    assert_int_equal(looped.unreachable_destination, 2);

    g_autoptr(WeftFabric) line = generate("mesh:4");
    routing = (WeftRouting){ .fabric = line, .candidates = off_the_end, .lane_count = 1 };
    g_auto(WeftRouteCheck) ended = weft_check_routes(&routing, NULL);
    assert_int_equal(ended.unreachable_pairs, 2);
}

static void what_claims_to_be_safe_is(void **state)
{
    static const char *const algorithms[] = { "auto", "adaptive", "updn" };
    WeftFabric *(*const shapes[])(GRand *) = { random_grid, random_tree, random_graph };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (size_t i = 0; i < 180; i++) {
        g_autoptr(WeftFabric) fabric = shapes[i % 3](random);
        g_autoptr(WeftRouting) routing = route(fabric, algorithms[i / 3 % 3]);
        g_auto(WeftRouteCheck) check = weft_check_routes(routing, NULL);
        uint32_t plane_count = 0;
        g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
        uint64_t apart = 0;
        for (uint32_t a = 0; a < fabric->host_count; a++)
            for (uint32_t b = 0; b < fabric->host_count; b++)
                apart += planes[weft_host_switch(fabric, a)] != planes[weft_host_switch(fabric, b)];
        assert_true(check.is_complete);
        assert_null(check.cycle);
        assert_int_equal(check.unreachable_pairs, apart);
    }
}

static void paths_are_those_of_theory(void **state)
{
    /* Half of a row's hosts reach half of all hosts across its middle; a ring has two middles. */
    g_autoptr(json_t) mesh = run_json("check mesh:8x8");
    assert_near(number_at(mesh, "max_paths_per_link"), 4 * 32, 0);
    assert_near(number_at(mesh, "longest_path_links"), 14 + 2, 0);
    g_autoptr(json_t) torus = run_json("check torus:8x8");
    assert_near(number_at(torus, "max_paths_per_link"), 64, 0);
    g_autoptr(json_t) tree = run_json("check fattree:ports=36,hosts=648");
    assert_near(number_at(tree, "max_paths_per_link"), 630, 0);
    assert_near(number_at(tree, "longest_path_links"), 4, 0);
    assert_true(json_is_true(json_at(tree, "deadlock_free")));
    assert_int_equal(json_array_size(json_at(tree, "cycle")), 0);
}

static void an_unsafe_ring_is_named_and_does_deadlock(void **state)
{
    g_auto(Finished) checked = run_program("check torus:5 routing.algorithm=minhop --json");
    assert_int_equal(checked.status, 1);
    assert_contains(checked.err, "can deadlock");
    g_autoptr(json_t) document = json_loads(checked.out, 0, NULL);
    assert_true(json_is_false(json_at(document, "deadlock_free")));
    json_t *cycle = json_at(document, "cycle");
    assert_int_equal(json_array_size(cycle), 5);
    for (size_t i = 0; i < 5; i++)
        assert_memory_equal(json_string_value(json_at(json_array_get(cycle, i), "to")),
                            json_string_value(json_at(json_array_get(cycle, (i + 1) % 5), "from")),
                            strlen("switch0"));
    g_auto(Finished) run =
        run_program("run torus:5 routing.algorithm=minhop traffic.load=1 switch.buffer=1KiB");
    assert_int_equal(run.status, 1);
}

static void planes_and_machines_are_checked(void **state)
{
    g_auto(Finished) planes = run_program("check %s", scratch_file("two.edges", "1 2\n3 4\n4 5\n"));
    assert_int_equal(planes.status, 1);
    assert_contains(planes.err, "12 ordered pairs of hosts have no route, such as host0 to host2");
    json_decref(run_json("check torus:4x4 model=loongson"));
    json_decref(run_json("check torus:4x4 model=loongson loongson.preset=hardware"));
}

static void past_the_limit_it_says_that_it_skipped(void **state)
{
    g_autoptr(json_t) document = run_json("check torus:40x40x40");
    assert_string_equal(json_string_value(json_at(document, "warnings.0.code")), "check-skipped");
    assert_true(json_is_true(json_at(document, "deadlock_free")));
    assert_true(json_is_null(json_at(document, "longest_path_links")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_one_way_ring_is_one_cycle),
        cmocka_unit_test(a_bubble_saves_a_ring_but_not_a_cycle_of_rings),
        cmocka_unit_test(loops_and_dead_ends_leave_pairs_unreachable),
        cmocka_unit_test(what_claims_to_be_safe_is),
        cmocka_unit_test(paths_are_those_of_theory),
        cmocka_unit_test(an_unsafe_ring_is_named_and_does_deadlock),
        cmocka_unit_test(planes_and_machines_are_checked),
        cmocka_unit_test(past_the_limit_it_says_that_it_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
