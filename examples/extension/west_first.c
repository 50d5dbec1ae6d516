/* weft with a routing algorithm, a traffic pattern and a setting of this program's own. */
#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

/* The ports of a mesh of two sides. */
enum {
    EAST,
    WEST,
    NORTH,
    SOUTH
};

typedef struct {
    const WeftFabric *fabric;
    uint32_t width;
} Mesh;

static bool is_flat_mesh(const WeftFabric *fabric)
{
    return strcmp(weft_fabric_shape(fabric), "mesh") == 0 && weft_fabric_side(fabric, 1) > 0 &&
           weft_fabric_side(fabric, 2) == 0;
}

/* Glass and Ni's turn model: no packet turns to the west, so no cycle of turns can close. */
static void offer_hops(WeftRouter *router, uint32_t at, uint32_t in_port, uint32_t in_lane,
                       uint32_t destination, void *context)
{
    (void)in_port;
    (void)in_lane;
    const Mesh *mesh = context;
    uint32_t goal = weft_fabric_host_switch(mesh->fabric, destination);
    if (goal % mesh->width < at % mesh->width) {
        weft_router_offer(router, WEST, 0);
        return;
    }
    if (goal % mesh->width > at % mesh->width)
        weft_router_offer(router, EAST, 0);
    if (goal / mesh->width != at / mesh->width)
        weft_router_offer(router, goal > at ? NORTH : SOUTH, 0);
}

static const char *west_first(WeftRouter *router, const WeftFabric *fabric,
                              const WeftSettings *settings, void *data)
{
    (void)settings;
    (void)data;
    if (!is_flat_mesh(fabric))
        return "it needs a whole mesh of two sides";
    Mesh mesh = { fabric, weft_fabric_side(fabric, 0) };
    weft_router_fill(router, 1, WEFT_ROUTER_ADAPTIVE, offer_hops, &mesh);
    return NULL;
}

/* The hosts fall into blocks, and each sends to its mirror image within its block. */
static const char *mirror(const WeftFabric *fabric, const WeftSettings *settings, uint32_t count,
                          const uint32_t *hosts, uint32_t *partners, void *data)
{
    (void)fabric;
    (void)hosts;
    (void)data;
    uint32_t block = (uint32_t)weft_settings_number(settings, "mirror.block");
    if (count % block != 0)
        return "mirror.block must divide the number of hosts";
    for (uint32_t i = 0; i < count; i++)
        partners[i] = i - i % block + (block - 1 - i % block);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    WeftRegistry *registry = weft_registry_new();
    WeftError *error = NULL;
    int status = 2;
    if (weft_registry_add_routing(registry, "west-first", west_first, NULL, &error) &&
        weft_registry_add_pattern(registry, "mirror", mirror, NULL, &error) &&
        weft_registry_add_setting(registry, "mirror.block", "count", "4", "2..1000000",
                                  "hosts in each block of the mirror pattern", &error))
        status = weft_main(registry, argv);
    else
        (void)fprintf(stderr, "%s\n", weft_error_message(error));
    weft_error_free(error);
    weft_registry_free(registry);
    return status;
}
