#include "fabric/inventory.h"

void weft_inventory_start(WeftFabric *fabric)
{
    fabric->inventory = g_new(WeftInventory, 1);
    *fabric->inventory = (WeftInventory){
        .devices = g_new0(WeftIdentity, weft_device_count(fabric)),
        .attachments = g_array_new(false, false, sizeof(WeftAttachment)),
        .port_statuses = g_array_new(false, false, sizeof(WeftPortStatus)),
        .strings = g_string_chunk_new(1 << 16),
        .switches_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .hosts_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .hosts_by_node =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
    };
}

void weft_inventory_free(WeftInventory *inventory)
{
    if (!inventory)
        return;
    g_clear_pointer(&inventory->by_chips, weft_fabric_free);
    g_free(inventory->devices);
    g_array_unref(inventory->attachments);
    g_array_unref(inventory->port_statuses);
    g_hash_table_unref(inventory->switches_by_name);
    g_hash_table_unref(inventory->hosts_by_name);
    g_hash_table_unref(inventory->hosts_by_node);
    if (inventory->aliases)
        g_hash_table_unref(inventory->aliases);
    g_string_chunk_free(inventory->strings);
    g_free(inventory);
}

static void copy_strings(WeftInventory *inventory, WeftIdentity *identity)
{
    const char **strings[] = { &identity->name, &identity->description, &identity->node,
                               &identity->host_class };
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (*strings[i])
            *strings[i] = g_string_chunk_insert(inventory->strings, *strings[i]);
}

void weft_identify(WeftFabric *fabric, uint32_t device, WeftIdentity identity)
{
    WeftInventory *inventory = fabric->inventory;
    copy_strings(inventory, &identity);
    inventory->devices[device] = identity;
    if (weft_is_switch(fabric, device)) {
        g_hash_table_insert(inventory->switches_by_name, (char *)identity.name,
                            GUINT_TO_POINTER(device));
        return;
    }
    uint32_t host = device - fabric->switch_count;
    g_hash_table_insert(inventory->hosts_by_name, (char *)identity.name, GUINT_TO_POINTER(host));
    GArray *siblings = g_hash_table_lookup(inventory->hosts_by_node, identity.node);
    if (!siblings) {
        siblings = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_insert(inventory->hosts_by_node, (char *)identity.node, siblings);
    }
    g_array_append_val(siblings, host);
}

void weft_note_port_status(WeftFabric *fabric, WeftPortStatus status)
{
    const char **strings[] = { &status.state, &status.physical_state, &status.could_be };
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (*strings[i])
            *strings[i] = g_string_chunk_insert_const(fabric->inventory->strings, *strings[i]);
    g_array_append_val(fabric->inventory->port_statuses, status);
}

void weft_attach(WeftFabric *fabric, WeftAttachment attachment)
{
    copy_strings(fabric->inventory, &attachment.identity);
    g_array_append_val(fabric->inventory->attachments, attachment);
}
