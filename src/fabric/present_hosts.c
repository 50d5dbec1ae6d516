#include "fabric/present_hosts.h"

#include "fabric/aliases.h"
#include "fabric/host_list.h"
#include "fabric/names.h"

#include <string.h>

typedef struct {
    const WeftFabric *fabric;
    GHashTable *absent;
    GString *present;
} Sorting;

/* Numbers and ambiguous names count as known, to be refused if they are wrong. */
static bool is_known(const WeftFabric *fabric, const char *name)
{
    uint32_t found;
    if (!name[strspn(name, G_CSET_DIGITS)] || weft_devices_answering(fabric, name))
        return true;
    /* It also finds the first host of a node with several. */
    weft_find_host(fabric, name, &found, NULL);
    return found != WEFT_NONE ||
           (!fabric->inventory && weft_find_switch(fabric, name, &found, NULL));
}

static bool sort_name(const char *name, void *context, GError **error G_GNUC_UNUSED)
{
    const Sorting *sorting = context;
    if (is_known(sorting->fabric, name))
        g_string_append_printf(sorting->present, "%s,", name);
    else
        g_hash_table_add(sorting->absent, g_utf8_make_valid(name, -1));
    return true;
}

GArray *weft_select_present_hosts(const WeftFabric *fabric, const char *text, GHashTable *absent,
                                  GError **error)
{
    GArray *hosts = weft_select_hosts(fabric, text, NULL);
    if (hosts)
        return hosts;
    g_autoptr(GString) present = g_string_new(NULL);
    bool has_any =
        weft_host_list_each(text, sort_name, &(Sorting){ fabric, absent, present }, NULL) &&
        present->len > 0;
    return weft_select_hosts(fabric, has_any ? present->str : text, error);
}
