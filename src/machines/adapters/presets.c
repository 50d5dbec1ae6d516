#include "machines/adapters/presets.h"

#include "config/declaring.h"

enum {
    FIRST_HDR_PRESET = 4,
};

WEFT_CHOICES(weft_adapter_preset_at, "none", "qdr", "fdr", "edr", "hdr100", "hdr", "ndr");

/* docs/infiniband.md gives the origin of each value. */
static const struct {
    const char *key, *values[6];
} presets[] = {
    /* Documented, recalled or assumed. */
    { "link.rate", { "4xQDR", "4xFDR", "4xEDR", "2xHDR", "4xHDR", "4xNDR" } },
    { "switch.delay", { "100ns", "200ns", "90ns", "130ns", "130ns", "130ns" } },
    { "infiniband.host.inline_size", { "236B", "236B", "236B", "236B", "236B", "236B" } },
    { "infiniband.host.eager_size", { "4KiB", "8KiB", "8KiB", "8KiB", "8KiB", "8KiB" } },

    /* Fitted to messages of 8 B, 256 B, 4 KiB and 4 MiB. NDR borrows the host of HDR100. */
    { "host.delay", { "433ns", "886ns", "452ns", "407ns", "778ns", "407ns" } },
    { "host.rate",
      { "27.52Gb/s", "51.23Gb/s", "98.02Gb/s", "99.25Gb/s", "197.94Gb/s", "397Gb/s" } },
    { "infiniband.host.gap", { "134ns", "295ns", "132ns", "152ns", "258ns", "152ns" } },
    { "infiniband.host.fetch_delay", { "715ns", "734ns", "574ns", "272ns", "696ns", "272ns" } },
    { "infiniband.host.copy_rate",
      { "1.74GB/s", "4.19GB/s", "3.27GB/s", "2.8GB/s", "3.85GB/s", "2.8GB/s" } },
    { "infiniband.host.rendezvous_delay",
      { "0ns", "3.05us", "2.47us", "2.25us", "2.51us", "2.25us" } },
};

void weft_apply_adapter_preset(WeftSettings *settings)
{
    size_t choice = weft_settings_choice(settings, "infiniband.preset");
    for (size_t i = 0; i < G_N_ELEMENTS(presets) && choice > 0; i++)
        weft_settings_suggest(settings, presets[i].key, presets[i].values[choice - 1]);
}

bool weft_adapter_preset_is_hdr_or_newer(const WeftSettings *settings)
{
    return weft_settings_choice(settings, "infiniband.preset") >= FIRST_HDR_PRESET;
}
