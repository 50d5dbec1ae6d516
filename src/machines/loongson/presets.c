#include "machines/loongson/presets.h"

#include "config/declaring.h"
#include "network/parameters.h"

static WEFT_CHOICES(preset_at, "study", "hardware");
static WEFT_CHOICES(bridges_at, "1", "4");

const WeftSetting weft_loongson_settings[] = {
    { "loongson.preset", WEFT_SETTING_CHOICE, "auto", .choices = preset_at,
      .help = "defaults for these and the general settings; auto: study" },
    { "loongson.bridges", WEFT_SETTING_CHOICE, "auto", .choices = bridges_at,
      .help = "bridges from a node's mesh to its adapter" },
    { "loongson.ht_rate", WEFT_SETTING_RATE, "auto", 1e3, 1e15,
      .help = "rate of the HyperTransport links and bridges inside a node" },
    { "loongson.ht_delay", WEFT_SETTING_TIME, "auto", 1, 4e9,
      .help = "time of flight on each link inside a node" },
    { "loongson.processor_delay", WEFT_SETTING_TIME, "auto", 0, 1e12,
      .help = "a processor's pipelined delay in forwarding" },
    { "loongson.processor_service", WEFT_SETTING_TIME, "auto", 0, 1e12,
      .help = "time that a packet holds one of a processor's servers" },
    { "loongson.processor_servers", WEFT_SETTING_COUNT, "auto", 1, WEFT_MAX_SERVERS,
      .needs = "loongson.processor_service above 0", .help = "servers of a processor's queue" },
    { "loongson.processor_buffer", WEFT_SETTING_SIZE, "auto", 1, 1 << 30,
      .help = "buffer for each lane of each of a processor's inputs" },
    { "loongson.half_speed", WEFT_SETTING_FLAG, "auto", .needs = "switch.service above 0",
      .help = "whether an adapter serves at half speed while an output is below half credit" },
    { "loongson.idle_spines", WEFT_SETTING_FLAG, "auto",
      .help = "whether a leaf sends a spine one packet, then waits for its notice" },
    { "loongson.leaf_queue", WEFT_SETTING_COUNT, "auto", 1, 1e6,
      .needs = "loongson.idle_spines=true",
      .help = "packets that a leaf holds while no spine is idle; it drops any more" },
    { 0 },
};

/* docs/loongson.md gives the origin of each value. A NULL leaves the general default. */
static const struct {
    const char *key, *values[2];
} presets[] = {
    /* Given by the study, or by the machine's design. */
    { "loongson.bridges", { "1", "4" } },
    { "loongson.processor_servers", { "4", "4" } },
    { "loongson.half_speed", { "true", "false" } },
    { "loongson.idle_spines", { "true", "false" } },
    { "switch.overflow", { "drop", NULL } },
    { "transport.window", { "50", "50" } },
    { "traffic.arrivals", { "constant", NULL } },

    /* Assumed, or for the hardware taken from its parts. */
    { "link.rate", { "100Mb/s", "4xQDR" } },
    { "loongson.ht_rate", { "100Mb/s", "12.8Gb/s" } },
    { "loongson.ht_delay", { "100ns", "5ns" } },
    { "loongson.processor_delay", { "0ns", "50ns" } },
    { "loongson.processor_service", { "104.167us", "0ns" } },
    { "loongson.processor_buffer", { "64KiB", "8KiB" } },
    { "loongson.leaf_queue", { "64", "64" } },
    { "switch.delay", { "0ns", "100ns" } },
    { "switch.buffer", { "8KiB", NULL } },
    { "switch.forwarding", { "store-and-forward", NULL } },
    { "switch.service", { "104.167us", NULL } },
    { "packet.lifetime", { "100ms", NULL } },
    { "transport.ack_size", { "128B", NULL } },
    { "transport.timer", { "backoff", NULL } },
    { "packet.mtu", { "128B", NULL } },
    { "traffic.size", { "128B", NULL } },
    { "motif.size", { "4KiB", NULL } },
    { "motif.gradients", { "32KiB", NULL } },
    { "traffic.interval", { "1s", NULL } },

    /* For the study, fitted to its mesh and torus by bench/loongson-fit. */
    { "link.delay", { "720us", NULL } },
    { "link.error_rate", { "1e-5", NULL } },
    { "transport.timeout", { "15.2ms", "10s" } },
};

void weft_loongson_apply_preset(WeftSettings *settings)
{
    weft_settings_resolve(settings, "loongson.preset", preset_at(0));
    size_t preset = weft_settings_choice(settings, "loongson.preset");
    /* A load that the user has given takes the place of the preset's interval. */
    if (!weft_settings_is_auto(settings, "traffic.load"))
        weft_settings_resolve(settings, "traffic.interval", "auto");
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
        const char *key = presets[i].key, *value = presets[i].values[preset];
        if (g_str_has_prefix(key, "loongson."))
            weft_settings_resolve(settings, key, value);
        if (value)
            weft_settings_suggest(settings, key, value);
    }
}
