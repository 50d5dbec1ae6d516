#include "machines/bluegene/presets.h"

#include "config/declaring.h"

static WEFT_CHOICES(preset_at, "specified", "as-built");
static WEFT_CHOICES(priority_at, "normal", "high");
static WEFT_CHOICES(network_at, "torus", "tree");

const WeftSetting weft_bluegene_settings[] = {
    { "bluegene.preset", WEFT_SETTING_CHOICE, "auto", .choices = preset_at,
      .help = "defaults for these and the general settings; auto: specified" },
    { "bluegene.through_share", WEFT_SETTING_REAL, "0.9", 0, 1, .needs = "switch.arbiter=longest",
      .help = "share of a link's grants in which passing packets go before the node's own" },
    { "bluegene.priority", WEFT_SETTING_CHOICE, "normal", .choices = priority_at,
      .help = "high: packets take the priority FIFOs and lane, and are served first",
      .is_per_class = true },
    { "bluegene.network", WEFT_SETTING_CHOICE, "auto", .choices = network_at,
      .help = "auto: the tree for allreduce and broadcast, the barrier network for barrier, else "
              "the torus",
      .is_per_class = true },
    { "bluegene.tree_rate", WEFT_SETTING_RATE, "350MB/s", 1e3, 1e15,
      .help = "rate of each link of the tree" },
    { "bluegene.tree_hop", WEFT_SETTING_TIME, "auto", 1, 1e9,
      .help = "time of one hop on the tree, with the ALU's; auto: the preset's" },
    { "bluegene.tree_chunk", WEFT_SETTING_SIZE, "auto", 1, 256,
      .help = "a tree packet's payload is padded to a multiple of this; auto: the preset's" },
    { "bluegene.barrier_hop", WEFT_SETTING_TIME, "auto", 1, 1e9,
      .help = "time of one hop on the barrier network; auto: the preset's" },
    { "bluegene.io_ratio", WEFT_SETTING_COUNT, "64", 2, 1 << 24,
      .help = "compute nodes to each I/O node" },
    { 0 },
};

/* docs/bluegene.md gives the origin of each value. */
static const struct {
    const char *key, *values[2];
} presets[] = {
    /* Specified, or published. */
    { "link.rate", { "400MB/s", "175MB/s" } },
    { "link.retry", { "true", "true" } },

    /* Recalled. The two delays add up to the time of a hop. */
    { "switch.delay", { "20ns", "46ns" } },
    { "link.delay", { "49ns", "54ns" } },
    { "switch.buffer", { "1KiB", "1KiB" } },
    { "switch.arbiter", { "longest", "longest" } },
    { "packet.mtu", { "240B", "240B" } },

    /* The tree's hops are calibrated to the full machine. */
    { "bluegene.tree_hop", { "90ns", "150ns" } },
    { "bluegene.barrier_hop", { "44ns", "36ns" } },
    { "bluegene.tree_chunk", { "32B", "256B" } },

    /* Assumed. */
    { "traffic.size", { "240B", "240B" } },
};

void weft_bg_apply_preset(WeftSettings *settings)
{
    weft_settings_resolve(settings, "bluegene.preset", preset_at(0));
    size_t preset = weft_settings_choice(settings, "bluegene.preset");
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
        const char *key = presets[i].key, *value = presets[i].values[preset];
        if (g_str_has_prefix(key, "bluegene."))
            weft_settings_resolve(settings, key, value);
        weft_settings_suggest(settings, key, value);
    }
}
