#include "fabric/counters/private.h"
#include "fabric/formats/db_tables.h"

#include <string.h>

enum {
    LONGEST_NAME = 48,
};

/* Those of ibdiagnet2 and of older perfquery, where more than case and underscores differ. */
static const struct {
    const char *name;
    WeftIbCounter counter;
} other_spellings[] = {
    { "linkdowncounter", WEFT_IB_LINK_DOWNED_COUNTER },
    { "portxmitdiscard", WEFT_IB_PORT_XMIT_DISCARDS },
    { "excessivebuffererrors", WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS },
    { "symbolerrors", WEFT_IB_SYMBOL_ERROR_COUNTER },
    { "linkrecovers", WEFT_IB_LINK_ERROR_RECOVERY_COUNTER },
    { "linkdowned", WEFT_IB_LINK_DOWNED_COUNTER },
    { "rcverrors", WEFT_IB_PORT_RCV_ERRORS },
    { "linkintegrityerrors", WEFT_IB_LOCAL_LINK_INTEGRITY_ERRORS },
    { "excbufoverrunerrors", WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS },
    { "xmtdata", WEFT_IB_PORT_XMIT_DATA },
    { "rcvdata", WEFT_IB_PORT_RCV_DATA },
    { "xmtwait", WEFT_IB_PORT_XMIT_WAIT },
};

static bool cut_suffix(char *name, const char *suffix)
{
    if (!g_str_has_suffix(name, suffix))
        return false;
    name[strlen(name) - strlen(suffix)] = '\0';
    return true;
}

bool weft_find_counter(const char *name, size_t length, WeftCounterName *found)
{
    char plain[LONGEST_NAME + 1] = "", *end = plain;
    if (length > LONGEST_NAME)
        return false;
    for (size_t i = 0; i < length; i++)
        if (name[i] != '_' && name[i] != ' ')
            *end++ = g_ascii_tolower(name[i]);
    found->is_wide = cut_suffix(plain, "extended") || cut_suffix(plain, "ext");
    for (found->counter = 0; found->counter < WEFT_IB_COUNTER_COUNT; found->counter++)
        if (g_ascii_strcasecmp(plain, weft_ib_counter_name(found->counter)) == 0)
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(other_spellings); i++)
        if (g_str_equal(plain, other_spellings[i].name)) {
            found->counter = other_spellings[i].counter;
            return true;
        }
    return false;
}

void weft_sample_set(WeftSample *sample, WeftIbCounter counter, uint64_t value, bool is_wide)
{
    /* No counter of 64 bits gets this far: it is how a device says that it has none. */
    bool is_unsupported = value >= UINT64_MAX - 1;
    if (is_unsupported || (!is_wide && weft_counter_in(sample->wide, counter)))
        return;
    sample->values[counter] = value;
    sample->stated |= 1u << counter;
    sample->wide |= (WeftCounterSet)is_wide << counter;
}

WeftReading *weft_add_reading(WeftCounterFile *file, WeftReading reading, GError **error)
{
    if (file->readings->len == WEFT_MOST_READINGS) {
        weft_refuse(error, "%s has more than %d readings of ports", file->name, WEFT_MOST_READINGS);
        return NULL;
    }
    g_array_append_val(file->readings, reading);
    return &g_array_index(file->readings, WeftReading, file->readings->len - 1);
}

static bool check_states_counters(const WeftCounterFile *file, GError **error)
{
    const WeftCounterSet useful = WEFT_ALARM_COUNTERS | 1u << WEFT_IB_PORT_XMIT_DATA;
    bool has_sums = false;
    for (guint i = 0; i < file->readings->len; i++) {
        const WeftReading *reading = &g_array_index(file->readings, WeftReading, i);
        if (reading->sample.stated & useful && reading->port_number != WEFT_ALL_PORTS)
            return true;
        has_sums |= reading->port_number == WEFT_ALL_PORTS;
    }
    if (has_sums)
        return weft_refuse(error,
                           "%s has only sums over all of a device's ports; perfquery -l -a lists "
                           "each port",
                           file->name);
    return file->omits_zeros ||
           weft_refuse(error,
                       "%s has no port's counters of errors or data; give the output of perfquery "
                       "or ibqueryerrors, or ibdiagnet2's .pm or .db_csv",
                       file->name);
}

WeftCounterFile *weft_counter_file_read(const char *path, GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return NULL;
    g_autoptr(WeftCounterFile) file = g_new0(WeftCounterFile, 1);
    file->name = weft_printable(text->name);
    file->readings = g_array_new(false, false, sizeof(WeftReading));
    bool is_read = weft_db_has_table(text, "PM_INFO")
                       ? weft_read_counter_table(file, text, error)
                       : weft_read_counter_listing(file, text, error);
    return is_read && check_states_counters(file, error) ? g_steal_pointer(&file) : NULL;
}

void weft_counter_file_free(WeftCounterFile *file)
{
    if (!file)
        return;
    g_free(file->name);
    g_array_unref(file->readings);
    g_free(file);
}
