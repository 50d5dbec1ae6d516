/* The path of `weft route`, link by link. */
#include "report/report.h"
#include "report/sections.h"

static const WeftField link_fields[] = {
    { "from", "from", WEFT_SHOW_PLAIN },         { "to", "to", WEFT_SHOW_PLAIN },
    { "rate", "rate_gbps", WEFT_SHOW_GBPS },     { "lane", "lane", WEFT_SHOW_PLAIN },
    { "choices", "choices", WEFT_SHOW_SEVERAL }, { 0 },
};

static void write_text(GString *out, json_t *document)
{
    g_autofree char *setup = weft_describe_setup(document);
    weft_write_line(out, "%s", setup);
    json_t *path = json_object_get(document, "path");
    g_autofree WeftField *fields = weft_known_fields(link_fields, path);
    weft_write_list(out, fields, path, 2);
    weft_write_failures(out, document);
}

static json_t *rows(json_t *document)
{
    return json_incref(json_object_get(document, "path"));
}

const WeftReport weft_route_report = { .write_text = write_text, .rows = rows };
