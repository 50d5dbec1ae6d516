#include "machines/bluegene/presets.h"

static const char *preset_at(size_t index)
{
    static const char *const names[] = { "specified", "as-built", NULL };
    return names[index];
}

static const char *priority_at(size_t index)
{
    static const char *const names[] = { "normal", "high", NULL };
    return names[index];
}

const WeftSetting weft_bluegene_settings[] = {
    { "bluegene.preset", WEFT_SETTING_CHOICE, "auto", .choices = preset_at,
      .help = "defaults for these and the general settings; auto: specified" },
    { "bluegene.priority", WEFT_SETTING_CHOICE, "normal", .choices = priority_at,
      .help = "high: packets take the priority FIFOs and lane, and are served first",
      .is_per_class = true },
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
        else
            weft_settings_suggest(settings, key, value);
    }
}
