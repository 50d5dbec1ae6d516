#include "fabric/aliases.h"

#include "fabric/inventory.h"
#include "fabric/names.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_ENDING = 64, /* all that a device's description holds */
};

static void add_alias(GHashTable *aliases, const char *alias, uint32_t device)
{
    g_autofree char *key = g_ascii_strdown(alias, -1);
    GArray *devices = g_hash_table_lookup(aliases, key);
    if (!devices) {
        devices = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_insert(aliases, g_steal_pointer(&key), devices);
    }
    if (devices->len == 0 || g_array_index(devices, uint32_t, devices->len - 1) != device)
        g_array_append_val(devices, device);
}

static char *spell_guid(uint64_t guid)
{
    return g_strdup_printf("0x%016" PRIx64, guid);
}

static void add_whole_names(GHashTable *aliases, const WeftFabric *fabric, uint32_t device)
{
    const WeftIdentity *identity = &fabric->inventory->devices[device];
    g_autofree char *brief = weft_short_name(fabric, device);
    g_autofree char *described =
        identity->description ? weft_shorten_name(identity->description) : NULL;
    g_autofree char *guid = identity->guid ? spell_guid(identity->guid) : NULL;
    g_autofree char *port_guid = identity->port_guid ? spell_guid(identity->port_guid) : NULL;
    const char *names[] = { identity->name, brief,          identity->description,
                            described,      identity->node, guid,
                            port_guid };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && *names[i])
            add_alias(aliases, names[i], device);
}

/* An ending must begin with a letter, or a mistyped number would find a device. */
static void add_endings(GHashTable *aliases, const char *name, uint32_t device)
{
    size_t length = strlen(name);
    for (const char *at = name + length - MIN(length, LONGEST_ENDING); *at; at++)
        if (*at == '-' && g_ascii_isalpha(at[1]))
            add_alias(aliases, at + 1, device);
}

static void add_parts(GHashTable *aliases, const WeftFabric *fabric, uint32_t device)
{
    const WeftIdentity *identity = &fabric->inventory->devices[device];
    g_autofree char *brief =
        weft_shorten_name(identity->description ? identity->description : identity->name);
    add_endings(aliases, brief, device);
    /* A director's name stands for its chips, and a node's first label for the node. */
    g_autofree char *head = identity->node ? g_strndup(identity->node, strcspn(identity->node, "."))
                                           : g_strndup(brief, strcspn(brief, "/"));
    add_alias(aliases, head, device);
    add_endings(aliases, head, device);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

static GHashTable *index_aliases(const WeftFabric *fabric)
{
    GHashTable *aliases = new_table();
    g_autoptr(GHashTable) parts = new_table();
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        add_whole_names(aliases, fabric, device);
        add_parts(parts, fabric, device);
    }
    GHashTableIter each;
    void *part, *devices;
    for (g_hash_table_iter_init(&each, parts); g_hash_table_iter_next(&each, &part, &devices);)
        if (!g_hash_table_contains(aliases, part))
            g_hash_table_insert(aliases, g_strdup(part), g_array_ref(devices));
    return aliases;
}

/* Takes a GUID as 0x2000, as a dump's S-0000000000002000, as its sixteen digits, or with colons. */
static char *respell_guid(const char *text)
{
    bool is_prefixed = g_str_has_prefix(text, "0x") || g_str_has_prefix(text, "s-") ||
                       g_str_has_prefix(text, "h-");
    g_autoptr(GString) digits = g_string_new(is_prefixed ? text + 2 : text);
    g_string_replace(digits, ":", "", 0);
    guint64 guid;
    return (is_prefixed || digits->len == WEFT_GUID_DIGITS) &&
                   g_ascii_string_to_unsigned(digits->str, 16, 1, UINT64_MAX, &guid, NULL)
               ? spell_guid(guid)
               : NULL;
}

const GArray *weft_devices_answering(const WeftFabric *fabric, const char *text)
{
    WeftInventory *inventory = fabric->inventory;
    if (!inventory)
        return NULL;
    /* Most commands are given no such name, and need no index. */
    if (g_once_init_enter(&inventory->aliases))
        g_once_init_leave(&inventory->aliases, index_aliases(fabric));
    g_autofree char *key = g_ascii_strdown(text, -1);
    const GArray *devices = g_hash_table_lookup(inventory->aliases, key);
    g_autofree char *guid = devices ? NULL : respell_guid(key);
    return guid ? g_hash_table_lookup(inventory->aliases, guid) : devices;
}
