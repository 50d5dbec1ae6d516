#include "machines/bluegene/routes.h"

WeftRouting *weft_bg_route(const WeftFabric *whole, const WeftFabric *outer G_GNUC_UNUSED,
                           WeftSettings *settings, GError **error)
{
    weft_settings_resolve(settings, "routing.algorithm", "adaptive");
    return weft_routing_new(whole, settings, error);
}
