#include "report/html/design.h"

#include "fabric/open.h"
#include "results/drawing.h"
#include "scenario/registry.h"

enum {
    MOST_DRAWN_CABLES = 5000000, /* a tree of a million hosts */
};

json_t *weft_draw_bare_fabric(const WeftFabric *fabric)
{
    if (fabric->port_count / 2 > MOST_DRAWN_CABLES)
        return json_null();
    g_autoptr(WeftSettings) defaults = weft_registry_settings(NULL);
    g_autoptr(WeftDamage) intact = weft_damage_new(fabric, fabric, defaults, NULL);
    return intact ? weft_drawing_to_json(intact, 0, &(WeftLinkMeasures){ 0 }, NULL) : json_null();
}

static json_t *draw(const char *spec)
{
    g_autoptr(WeftFabric) fabric = weft_fabric_generate(spec, NULL);
    return fabric ? weft_draw_bare_fabric(fabric) : json_null();
}

void weft_draw_chosen_design(json_t *document)
{
    size_t chosen = (size_t)MAX(json_integer_value(json_object_get(document, "chosen")), 1);
    json_t *design = json_array_get(json_object_get(document, "designs"), chosen - 1);
    const char *spec = json_string_value(json_object_get(design, "fabric"));
    if (spec && !json_object_get(design, "drawing") &&
        json_number_value(json_object_get(design, "cables")) <= MOST_DRAWN_CABLES)
        json_object_set_new(design, "drawing", draw(spec));
}
