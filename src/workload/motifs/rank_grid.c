#include "workload/motifs/rank_grid.h"

typedef struct {
    uint32_t count;
    uint32_t lengths[WEFT_MOST_MOTIF_SIDES];
} Sides;

static bool parse_sides(const char *text, Sides *sides, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    sides->count = g_strv_length(parts);
    bool is_sound = sides->count >= 2 && sides->count <= WEFT_MOST_MOTIF_SIDES;
    for (uint32_t i = 0; is_sound && i < sides->count; i++) {
        guint64 length = 0;
        is_sound =
            g_ascii_string_to_unsigned(g_strstrip(parts[i]), 10, 1, WEFT_MAX_RANKS, &length, NULL);
        sides->lengths[i] = (uint32_t)length;
    }
    return is_sound ||
           weft_refuse(error, "'%.200s' is not two or three sides, as in 8x4 or 4x4x2", text);
}

bool weft_check_rank_grid(const char *text, GError **error)
{
    Sides sides;
    return g_ascii_strcasecmp(text, "auto") == 0 || parse_sides(text, &sides, error);
}

double weft_rank_grid_size(const WeftSettings *settings)
{
    Sides sides = { 0 };
    if (!parse_sides(weft_settings_text(settings, "motif.grid"), &sides, NULL))
        return 0;
    double product = 1;
    for (uint32_t i = 0; i < sides.count; i++)
        product *= sides.lengths[i];
    return product;
}

/* The sides of least sum, which cut the least area out of a cube; the longest comes first. */
static Sides balance(uint32_t rank_count, uint32_t dimensions)
{
    Sides best = { dimensions, { rank_count, 1, 1 } };
    for (uint32_t z = 1; z * z * z <= rank_count && (z == 1 || dimensions == 3); z++)
        for (uint32_t y = z; y * y * z <= rank_count; y++) {
            uint32_t x = rank_count / (y * z);
            if (x * y * z == rank_count &&
                x + y + z < best.lengths[0] + best.lengths[1] + best.lengths[2])
                best = (Sides){ dimensions, { x, y, z } };
        }
    return best;
}

static void resolve_grid(WeftSettings *settings, Sides sides)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < sides.count; i++)
        g_string_append_printf(text, "%s%u", i ? "x" : "", sides.lengths[i]);
    weft_settings_resolve(settings, "motif.grid", text->str);
}

bool weft_rank_grid(const WeftMotifInput *input, uint32_t dimensions, WeftRankLayout *grid,
                    GError **error)
{
    resolve_grid(input->settings,
                 balance(input->rank_count, dimensions ? dimensions : WEFT_MOST_MOTIF_SIDES));
    const char *text = weft_settings_text(input->settings, "motif.grid");
    Sides sides = { 0 };
    if (!parse_sides(text, &sides, error))
        return false;
    if (dimensions && sides.count != dimensions)
        return weft_refuse(error, "motif.grid: %s has %u sides, and this %s needs %u", text,
                           sides.count, weft_settings_text(input->settings, "traffic.pattern"),
                           dimensions);
    double product = weft_rank_grid_size(input->settings);
    if (product != input->rank_count)
        return weft_refuse(error,
                           "motif.grid: %s makes %.0f ranks, and the job has %u; change the grid "
                           "or job.ranks",
                           text, product, input->rank_count);
    grid->count = sides.count;
    for (uint32_t i = 0, stride = 1; i < sides.count; stride *= sides.lengths[i++])
        grid->axes[i] = (WeftAxisOfRanks){ sides.lengths[i], stride };
    return true;
}

uint32_t weft_rank_beside(WeftAxisOfRanks axis, uint32_t rank, bool is_up, bool wraps)
{
    uint32_t place = weft_place_on(axis, rank);
    if (axis.side == 1 || (!wraps && place == (is_up ? axis.side - 1 : 0)))
        return WEFT_NONE;
    return weft_rank_at(axis, rank, place + (is_up ? 1 : axis.side - 1));
}

uint32_t *weft_line_communicators(WeftTaskBuilder *builder, WeftAxisOfRanks axis,
                                  uint32_t rank_count)
{
    uint32_t *of_rank = g_new0(uint32_t, rank_count);
    g_autofree uint32_t *line = g_new0(uint32_t, axis.side);
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        if (weft_place_on(axis, rank) > 0) {
            of_rank[rank] = of_rank[rank - axis.stride];
            continue;
        }
        for (uint32_t place = 0; place < axis.side; place++)
            line[place] = weft_rank_at(axis, rank, place);
        of_rank[rank] = weft_task_builder_communicator(builder, line, axis.side);
    }
    return of_rank;
}
