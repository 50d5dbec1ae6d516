#include "base/link_speed.h"

static const WeftLaneSpeed lane_speeds[] = {
    { "SDR", 2e9 },
    { "DDR", 4e9 },
    { "QDR", 8e9 },
    { "FDR10", 10e9 },
    { "FDR", 14.0625e9 * 64 / 66 },
    { "EDR", 25e9 },
    { "HDR", 50e9 },
    { "NDR", 100e9 },
    { "XDR", 200e9 },
};

static const char *lane_speed_name(size_t index)
{
    return index < G_N_ELEMENTS(lane_speeds) ? lane_speeds[index].name : NULL;
}

bool weft_parse_link_speed(const char *text, WeftLinkSpeed *link, GError **error)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    char *name = copy;
    uint64_t width = 4;
    if (g_ascii_isdigit(*copy)) {
        width = g_ascii_strtoull(copy, &name, 10);
        if (g_ascii_tolower(*g_strchug(name)) != 'x')
            return weft_refuse(error, "'%.80s' is not a link speed; write it like 4xEDR", text);
        name = g_strchug(name + 1);
    }
    if (width != 1 && width != 2 && width != 4 && width != 8 && width != 12)
        return weft_refuse(error, "'%.80s' is not a link speed: widths are 1x, 2x, 4x, 8x and 12x",
                           text);
    size_t index = 0;
    if (!weft_find_name(lane_speed_name, "link speed", name, &index, error))
        return false;
    *link = (WeftLinkSpeed){ .width = (unsigned)width, .speed = &lane_speeds[index] };
    return true;
}

WeftLabel weft_format_link_speed(WeftLinkSpeed link)
{
    return weft_label("%ux%s", link.width, link.speed->name);
}

double weft_link_speed_bits_per_s(WeftLinkSpeed link)
{
    return link.width * link.speed->lane_bits_per_s;
}

bool weft_name_link_speed(double bits_per_s, WeftLinkSpeed *link)
{
    static const unsigned widths[] = { 4, 1, 2, 8, 12 };
    for (size_t w = 0; w < G_N_ELEMENTS(widths); w++) {
        for (size_t s = 0; s < G_N_ELEMENTS(lane_speeds); s++) {
            *link = (WeftLinkSpeed){ .width = widths[w], .speed = &lane_speeds[s] };
            if (weft_link_speed_bits_per_s(*link) == bits_per_s)
                return true;
        }
    }
    return false;
}
