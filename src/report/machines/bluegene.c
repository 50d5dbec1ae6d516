#include "report/machines/machine.h"

static const WeftField measures[] = {
    { "torus link", "torus.link_gbps", WEFT_SHOW_GBPS },
    { "  time of a hop", "torus.hop_ns", WEFT_SHOW_NS },
    { "  most payload, one way", "torus.payload_share_one_way", WEFT_SHOW_PERCENT },
    { "  most payload, both ways", "torus.payload_share_both_ways", WEFT_SHOW_PERCENT },
    { 0 },
};

static void write_tree_results(GString *out, json_t *bluegene)
{
    json_t *collectives = weft_json_at(bluegene, "tree.collectives");
    for (size_t i = 0; i < json_array_size(collectives); i++) {
        json_t *entry = json_array_get(collectives, i);
        if (i == 0)
            g_string_append_c(out, '\n');
        weft_write_line(
            out, "The %s network took %s one way, up to %s. %s the same values, starting with %s.",
            weft_text_at(entry, "network"), weft_show_at(entry, "one_way_ns", WEFT_SHOW_NS).text,
            weft_text_at(entry, "root"),
            json_is_true(json_object_get(entry, "ranks_agree")) ? "All ranks got"
                                                                : "The ranks did not get",
            weft_text_at(entry, "first_values.0"));
    }
}

const WeftMachineReport weft_bluegene_report = { .name = "bluegene",
                                                 .measures = measures,
                                                 .write = write_tree_results };
