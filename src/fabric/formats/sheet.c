/* Cabling plans kept as spreadsheets: UFM's NDT files, and others with a row for each cable. */
#include "base/csv.h"
#include "fabric/builder.h"
#include "fabric/formats/format.h"
#include "fabric/formats/link_cells.h"
#include "fabric/formats/plan.h"

#include <string.h>

#define NEAR "(fields)?(start|source|src|from|local|near|(end|side)?a|a(end|side))"
#define FAR                                                                                        \
    "(end|dest|destination|dst|to|target|remote|peer|far|neighbou?r|(end|side)?[bz]|[bz](end|"     \
    "side))"
#define DEVICE "((device|switch|node|host|system)(name)?|name)"
#define PORT "((port|interface)(name|number|num|no)?)"
#define KIND "(kind|(device|node)?type|role)"
#define NEAR_ONE(what) NEAR what "|" what "(a|1|from)"
#define FAR_ONE(what) FAR what "|" what "([bz2]|to)"
/* leaf1[21], leaf1:21, leaf1 port 21, leaf1/P21, leaf1/21, node1 mlx5_0 */
#define DEVICE_AND_PORT                                                                            \
    "^(?|(.+?)\\h*\\[(\\d+)\\]|(.+?)[:/\\h]+(" WEFT_ADAPTER_NAME                                   \
    "(?:[:/\\h]+(?:port\\h*|p)?\\d+)?)|"                                                           \
    "(.+?)[:/\\h]+(blade.*|(?:L\\d+/)?(?:U\\d+/"                                                   \
    ")?(?:port\\h*|p|swp)\\d+|sw\\d+p\\d|(?:ib|eth)?\\d+(?:/\\d+)*))$"

enum {
    NEAR_DEVICE,
    FAR_DEVICE,
    NEAR_PORT,
    FAR_PORT,
    NEAR_KIND,
    FAR_KIND,
    RATE,
    LINK_TYPE, /* NDT's, which says only "Data" */
    COLUMN_COUNT,
};

enum {
    LONGEST_CELL = 1024,
};

typedef struct {
    const char *headings[FAR_PORT + 1]; /* those of the ports are NULL if they share a cell */
    WeftBoxKind kinds[2];
} Layout;

static const Layout layouts[] = {
    { .headings = { NEAR_ONE(DEVICE) "|" NEAR, FAR_ONE(DEVICE) "|" FAR, NEAR_ONE(PORT),
                    FAR_ONE(PORT) } },
    { .headings = { DEVICE, FAR DEVICE "?", PORT, FAR PORT } },
    { { "(host|node|server)(name)?", "(switch|leaf)(name)?",
        "hca|adapter|nic|(host|node|server|hca)" PORT, "(switch|leaf)?port(number|no)?" },
      { WEFT_BOX_HOST, WEFT_BOX_SWITCH } },
    { .headings = { NEAR_ONE("(" DEVICE "|" PORT "|end)") "|" NEAR,
                    FAR_ONE("(" DEVICE "|" PORT "|end)") "|" FAR } },
};

typedef struct {
    const Layout *layout;
    WeftCsvColumn columns[COLUMN_COUNT];
    WeftCsv *csv;
    GRegex *device_and_port;
    GStringChunk *strings;
    GHashTable *rates; /* the WeftLinkType of each cell that has been read */
} Sheet;

static void clear_sheet(Sheet *sheet)
{
    g_clear_pointer(&sheet->csv, weft_csv_free);
    g_regex_unref(sheet->device_and_port);
    g_string_chunk_free(sheet->strings);
    g_hash_table_unref(sheet->rates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, clear_sheet)

static void lay_out(Sheet *sheet, const Layout *layout)
{
    static const WeftCsvColumn columns[COLUMN_COUNT] = {
        { .heading = "StartDevice" },
        { .heading = "EndDevice" },
        { .heading = "StartPort" },
        { .heading = "EndPort" },
        { "from_kind", .also = NEAR_ONE(KIND) },
        { "to_kind", .also = FAR_ONE(KIND) },
        { "rate", .also = WEFT_RATE_HEADING },
        { .heading = "LinkType" },
    };
    sheet->layout = layout;
    memcpy(sheet->columns, columns, sizeof columns);
    for (size_t i = 0; i <= FAR_PORT; i++) {
        sheet->columns[i].also = layout->headings[i];
        sheet->columns[i].is_required = layout->headings[i] != NULL;
    }
}

/* False if no layout's headings are there. */
static bool start_sheet(Sheet *sheet, const WeftText *text)
{
    *sheet = (Sheet){ .device_and_port = g_regex_new(DEVICE_AND_PORT, G_REGEX_CASELESS, 0, NULL),
                      .strings = g_string_chunk_new(1 << 12),
                      .rates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        lay_out(sheet, &layouts[i]);
        if (weft_csv_has_header(text, sheet->columns, COLUMN_COUNT))
            return true;
    }
    return false;
}

static WeftBoxKind kind_in(const char *cell, WeftBoxKind otherwise)
{
    static const char *const switches[] = { "switch", "sw",       "leaf", "spine",
                                            "core",   "director", NULL };
    static const char *const hosts[] = { "host", "hca", "ca", "node", "server", "adapter", NULL };
    g_autofree char *lower = g_ascii_strdown(cell, -1);
    if (g_strv_contains(switches, lower))
        return WEFT_BOX_SWITCH;
    return g_strv_contains(hosts, lower) ? WEFT_BOX_HOST : otherwise;
}

static WeftPlannedEnd read_end(const Sheet *sheet, size_t row, size_t side)
{
    WeftPlannedEnd end = { weft_csv_text(sheet->csv, row, NEAR_DEVICE + side),
                           weft_csv_text(sheet->csv, row, NEAR_PORT + side),
                           kind_in(weft_csv_text(sheet->csv, row, NEAR_KIND + side),
                                   sheet->layout->kinds[side]) };
    g_autoptr(GMatchInfo) match = NULL;
    if (!*end.port && strlen(end.box) <= LONGEST_CELL &&
        g_regex_match(sheet->device_and_port, end.box, 0, &match)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        end.box = g_string_chunk_insert(sheet->strings, parts[1]);
        end.port = g_string_chunk_insert(sheet->strings, parts[2]);
    }
    return end;
}

/* An edge list's switches may be called rack:1 too, but they have several neighbours. */
static bool cells_are_ports(const Sheet *sheet)
{
    g_autoptr(GHashTable) neighbours = g_hash_table_new(g_str_hash, g_str_equal);
    size_t ends = 2 * weft_csv_row_count(sheet->csv), with_port = 0, reused = 0;
    for (size_t i = 0; i < ends; i++) {
        const char *near = weft_csv_text(sheet->csv, i / 2, NEAR_DEVICE + i % 2);
        const char *far = weft_csv_text(sheet->csv, i / 2, FAR_DEVICE - i % 2);
        const char *known = g_hash_table_lookup(neighbours, near);
        with_port += *read_end(sheet, i / 2, i % 2).port != '\0';
        reused += known && !g_str_equal(known, far);
        g_hash_table_insert(neighbours, (char *)near, (char *)far);
    }
    return 2 * with_port > ends && 8 * reused < ends;
}

static bool is_sheet(const WeftText *text)
{
    g_auto(Sheet) sheet;
    if (!start_sheet(&sheet, text))
        return false;
    if (sheet.layout->headings[NEAR_PORT])
        return true;
    sheet.csv = weft_csv_read(text, sheet.columns, COLUMN_COUNT, NULL);
    return sheet.csv && weft_csv_row_count(sheet.csv) > 0 &&
           (weft_heading_matches(weft_csv_heading(sheet.csv, 0, NEAR_DEVICE),
                                 "(fields)?StartDevice") ||
            cells_are_ports(&sheet));
}

/* NDT counts in Mb/s. A bare 200 can only be in Gb/s. */
static const char *unit_of_bare(const char *cell, const char *heading)
{
    const double least_mbps = 2000;
    if (!weft_heading_matches(heading, "[a-z]*(rate|speed|bandwidth)"))
        return heading;
    return g_ascii_strtod(cell, NULL) >= least_mbps ? "Mb/s" : "Gb/s";
}

static bool read_rate(const Sheet *sheet, size_t row, WeftLinkType *type, GError **error)
{
    const char *cell = weft_csv_text(sheet->csv, row, RATE);
    const char *heading = weft_csv_heading(sheet->csv, row, RATE);
    g_autofree char *key = g_strjoin("\n", heading, cell, NULL);
    const WeftLinkType *known = g_hash_table_lookup(sheet->rates, key);
    g_autoptr(GError) cause = NULL;
    if (known)
        *type = *known;
    else if (*cell && !weft_parse_rate_cell(cell, unit_of_bare(cell, heading), type, &cause))
        return weft_csv_refuse(error, sheet->csv, row, RATE, "%s", cause->message);
    else
        g_hash_table_insert(sheet->rates, g_steal_pointer(&key), g_memdup2(type, sizeof *type));
    return true;
}

static bool read_row(const Sheet *sheet, size_t row, WeftPlan *plan, GError **error)
{
    const WeftPlannedEnd ends[] = { read_end(sheet, row, 0), read_end(sheet, row, 1) };
    size_t line = weft_csv_line(sheet->csv, row);
    /* A spare port, a title or a sum. */
    if ((!*ends[0].box && !*ends[0].port) || (!*ends[1].box && !*ends[1].port) ||
        (!*ends[0].port && weft_is_total(ends[0].box)) || *ends[0].box == '#')
        return true;
    if (!*ends[0].box || !*ends[1].box || !*ends[0].port || !*ends[1].port)
        return weft_refuse_line(
            error, plan->subnet->text, line,
            "a cable needs a device and a port at each end, in two columns "
            "such as StartDevice and StartPort, or in one cell such as leaf1:21");
    WeftLinkType type = { 0 };
    return read_rate(sheet, row, &type, error) && weft_plan_add(plan, ends, type, line, error);
}

static WeftFabric *read_sheet(const WeftText *text, G_GNUC_UNUSED WeftNameMap *names,
                              GError **error)
{
    g_auto(Sheet) sheet;
    start_sheet(&sheet, text);
    sheet.csv = weft_csv_read(text, sheet.columns, COLUMN_COUNT, error);
    if (!sheet.csv)
        return NULL;
    g_autoptr(WeftPlan) plan = weft_plan_new(text);
    for (size_t row = 0; row < weft_csv_row_count(sheet.csv); row++)
        if (!read_row(&sheet, row, plan, error))
            return NULL;
    WeftFabric *fabric = weft_plan_build(plan, error);
    g_autofree char *unread = weft_csv_describe_unread(sheet.csv);
    if (fabric && unread)
        weft_add_warning(fabric, "unread-columns", WEFT_NONE, "%s", unread);
    return fabric;
}

const WeftFormat weft_sheet_format = {
    .name = "cabling plan",
    .summary = "an NDT file, or another sheet with a device and a port for each end",
    .fits = is_sheet,
    .read = read_sheet,
};
