#include "report/html/page.h"

#include "report/html/excerpt.h"
#include "report/json.h"

/* All of the page but the results; assemble.cmake makes it. */
extern const unsigned char weft_page_text[];

const char *weft_page_kind(json_t *document)
{
    static const struct {
        const char *kind, *field;
    } marks[] = {
        { "sweep", "varied" },
        { "compare", "structures" },
        { "size", "designs" },
        { "run", "latency_ns" },
        { "check", "max_paths_per_link" },
        { "topo", "host_diameter" },
        { "calibrate", "benchmarks" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (json_object_get(document, marks[i].field))
            return marks[i].kind;
    return NULL;
}

/* In JSON a '<' stands only inside a string, and without one nothing can end the script. */
static int append_escaped(const char *text, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, text[i]);
    return 0;
}

void weft_write_page(GString *out, json_t *documents)
{
    g_string_append(out, (const char *)weft_page_text);
    for (size_t i = 0; i < json_array_size(documents); i++) {
        g_autoptr(json_t) document = weft_page_excerpt(json_array_get(documents, i));
        g_string_append_printf(out, "<script type=\"application/json\" data-kind=\"%s\">",
                               weft_page_kind(document));
        json_dump_callback(document, append_escaped, out,
                           JSON_COMPACT | JSON_REAL_PRECISION(WEFT_REAL_DIGITS));
        g_string_append(out, "</script>\n");
    }
}
