#include "design/catalogue.h"

#include "base/csv.h"
#include "base/findings.h"

#include <math.h>

enum {
    KIND,
    NAME,
    PORTS,
    LENGTH,
    PRICE,
    POWER,
    RACK_UNITS,
};

static const WeftCsvColumn columns[] = {
    [KIND] = { "kind", .is_required = true, .also = "type|category" },
    [NAME] = { "name", .is_required = true, .also = "product|item|description" },
    [PORTS] = { "ports", .also = "portcount|numberofports|radix" },
    [LENGTH] = { "length_m", .quantity = "length",
                 .also = "(cable)?length(in)?(m|metres|meters)|reachm", .unit = "m" },
    [PRICE] = { "price", .is_required = true,
                .also = "(unit|list)?(price|cost)(each|usd|eur|gbp|chf|jpy|cny)?" },
    [POWER] = { "power_w", .quantity = "power", .also = "(power(in)?)?watts?", .unit = "W" },
    [RACK_UNITS] = { "rack_units", .also = "r?u|heightr?u|rackunit", .unit = "U" },
};

/* Keeps every total finite. */
static const double largest_number = 1e15;

const char *weft_part_kind_name_at(size_t index)
{
    static const char *const names[] = {
        [WEFT_PART_SWITCH] = "switch", [WEFT_PART_ADAPTER] = "adapter",
        [WEFT_PART_COPPER] = "copper", [WEFT_PART_TRANSCEIVER] = "transceiver",
        [WEFT_PART_FIBRE] = "fibre",   [WEFT_PART_SPLITTER] = "splitter",
    };
    return index < G_N_ELEMENTS(names) ? names[index] : NULL;
}

static bool read_kind(const WeftCsv *csv, size_t row, WeftPartKind *kind, GError **error)
{
    const char *text = weft_csv_text(csv, row, KIND);
    g_autoptr(GError) cause = NULL;
    size_t index = WEFT_PART_FIBRE;
    if (g_ascii_strcasecmp(text, "fiber") != 0 &&
        !weft_find_name(weft_part_kind_name_at, "kind", text, &index, &cause))
        return weft_csv_refuse(error, csv, row, KIND, "%s", cause->message);
    *kind = (WeftPartKind)index;
    return true;
}

static bool read_number(const WeftCsv *csv, size_t row, size_t column, double *value,
                        GError **error)
{
    if (!columns[column].is_required && !*weft_csv_text(csv, row, column))
        return true;
    return weft_csv_real(csv, row, column, value, error) &&
           (*value <= largest_number ||
            weft_csv_refuse(error, csv, row, column, "must be at most %g", largest_number));
}

static bool read_product(const WeftCsv *csv, size_t row, WeftProduct *product, GError **error)
{
    *product = (WeftProduct){ .length_m = HUGE_VAL };
    if (!read_kind(csv, row, &product->kind, error) ||
        !read_number(csv, row, PORTS, &product->ports, error) ||
        !read_number(csv, row, LENGTH, &product->length_m, error) ||
        !read_number(csv, row, PRICE, &product->price, error) ||
        !read_number(csv, row, POWER, &product->power_w, error) ||
        !read_number(csv, row, RACK_UNITS, &product->rack_units, error))
        return false;
    bool has_ports = product->kind == WEFT_PART_SWITCH || product->kind == WEFT_PART_SPLITTER;
    if (has_ports && product->ports < 2)
        return weft_csv_refuse(error, csv, row, PORTS, "a %s needs its number of ports, 2 or more",
                               weft_part_kind_name_at(product->kind));
    product->name = g_strdup(weft_csv_text(csv, row, NAME));
    return true;
}

/* A total, a heading within the table, or a note below it. */
static bool is_remark(const WeftCsv *csv, size_t row)
{
    const char *kind = weft_csv_text(csv, row, KIND), *name = weft_csv_text(csv, row, NAME);
    WeftPartKind known;
    if (read_kind(csv, row, &known, NULL))
        return false;
    return (!*kind && !*name) || weft_is_total(*kind ? kind : name) ||
           !*weft_csv_text(csv, row, PRICE);
}

static void clear_product(void *product)
{
    g_free(((WeftProduct *)product)->name);
}

GArray *weft_catalogue_read(const char *path, json_t *warnings, GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    g_autoptr(WeftCsv) csv =
        text ? weft_csv_read(text, columns, G_N_ELEMENTS(columns), error) : NULL;
    if (!csv)
        return NULL;
    g_autoptr(GArray) catalogue = g_array_new(false, false, sizeof(WeftProduct));
    g_array_set_clear_func(catalogue, clear_product);
    for (size_t row = 0; row < weft_csv_row_count(csv); row++) {
        if (is_remark(csv, row))
            continue;
        WeftProduct product;
        if (!read_product(csv, row, &product, error))
            return NULL;
        g_array_append_val(catalogue, product);
    }
    if (catalogue->len == 0) {
        weft_refuse(error, "%s lists no products; add a row for each below the header", text->name);
        return NULL;
    }
    g_autofree char *unread = weft_csv_describe_unread(csv);
    if (unread)
        weft_add_finding(warnings, "unread-columns", "%s", unread);
    return g_steal_pointer(&catalogue);
}

const WeftProduct *weft_catalogue_choose(const GArray *catalogue, WeftPartKind kind, double ports,
                                         double length_m)
{
    bool wants_longest = isinf(length_m);
    const WeftProduct *best = NULL;
    for (unsigned i = 0; i < catalogue->len; i++) {
        const WeftProduct *product = &g_array_index(catalogue, WeftProduct, i);
        if (product->kind != kind || product->ports < ports ||
            (!wants_longest && product->length_m < length_m))
            continue;
        if (best && wants_longest && product->length_m != best->length_m)
            best = product->length_m > best->length_m ? product : best;
        else if (!best || product->price < best->price)
            best = product;
    }
    return best;
}
