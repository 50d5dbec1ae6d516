/* Meshes, tori, hypercubes and HyperX: the first two dimensions form a plane, and the planes lie
 * side by side. A mark is a block of the grid, numbered as its switches are. */
#include "fabric/layout/styles.h"

#include <math.h>

enum {
    LONGEST_SIDE = 32,
    MOST_CAPTIONS = 32,
};

static const double plane_gap = 1.2, page_aspect = 1.4;

static uint32_t count_cells(const WeftGrid *cells)
{
    uint32_t count = 1;
    for (uint32_t d = 0; d < cells->dimensions; d++)
        count *= cells->sides[d];
    return count;
}

/* Halves the longest side until the cells fit. Of equal sides the last goes, which spares planes.
 */
static WeftGrid choose_cells(const WeftGrid *grid, uint32_t most_marks, uint32_t *blocks)
{
    WeftGrid cells = *grid;
    for (uint32_t d = 0; d < grid->dimensions; d++)
        blocks[d] = 1;
    for (;;) {
        uint32_t longest = 0;
        for (uint32_t d = 0; d < grid->dimensions; d++)
            if (cells.sides[d] >= cells.sides[longest])
                longest = d;
        if (count_cells(&cells) <= most_marks && cells.sides[longest] <= LONGEST_SIDE)
            return cells;
        blocks[longest] *= 2;
        cells.sides[longest] = weft_parts_needed(grid->sides[longest], blocks[longest]);
    }
}

static uint32_t cell_of(const WeftGrid *grid, const WeftGrid *cells, const uint32_t *blocks,
                        uint32_t at)
{
    uint32_t cell = 0;
    for (uint32_t d = 0, stride = 1; d < grid->dimensions; stride *= cells->sides[d++]) {
        cell += at % grid->sides[d] / blocks[d] * stride;
        at /= grid->sides[d];
    }
    return cell;
}

/* "z = 3", or "z = 4-7" for blocks; with more dimensions, the coordinates from the third on. */
static char *name_plane(const WeftGrid *grid, const WeftGrid *cells, const uint32_t *blocks,
                        uint32_t plane)
{
    GString *text = g_string_new(grid->dimensions == 3 ? "z = " : "x, y, ");
    for (uint32_t d = 2; d < grid->dimensions; plane /= cells->sides[d++]) {
        uint32_t first = plane % cells->sides[d] * blocks[d];
        uint32_t last = MIN(first + blocks[d], grid->sides[d]) - 1;
        g_string_append_printf(text, "%s%u", d > 2 ? ", " : "", first);
        if (last > first)
            g_string_append_printf(text, "–%u", last);
    }
    return g_string_free(text, false);
}

static void place_planes(WeftLayout *layout, const WeftGrid *grid, const uint32_t *blocks)
{
    const WeftGrid *cells = &layout->cells;
    uint32_t width = cells->sides[0], height = cells->dimensions > 1 ? cells->sides[1] : 1;
    uint32_t planes = count_cells(cells) / (width * height);
    double step_x = width + plane_gap, step_y = height + 1.5 * plane_gap;
    uint32_t rows = (uint32_t)fmax(1, round(sqrt(planes * step_x / step_y / page_aspect)));
    uint32_t columns = weft_parts_needed(planes, rows);
    for (uint32_t plane = 0; plane < planes; plane++) {
        uint32_t row = plane / columns;
        WeftPoint corner = { plane % columns * step_x, row * step_y };
        for (uint32_t y = 0; y < height; y++)
            for (uint32_t x = 0; x < width; x++)
                weft_add_mark(layout, (WeftPoint){ corner.x + x, corner.y + y });
        if (planes > 1 && planes <= MOST_CAPTIONS)
            weft_add_caption(layout,
                             (WeftCaption){ { corner.x + (width - 1) / 2.0, corner.y - 1.05 },
                                            name_plane(grid, cells, blocks, plane) });
    }
}

/* Dimensions run across and down in turn, so that every link lies in a row or a column. */
static void place_hypercube(WeftLayout *layout)
{
    for (uint32_t cell = 0; cell < count_cells(&layout->cells); cell++) {
        double at[2] = { 0 }, step = 1;
        for (uint32_t d = 0; d < layout->cells.dimensions; d++) {
            at[d % 2] += (cell >> d & 1) * step;
            step = d % 2 ? 2 * step + 0.25 : step;
        }
        weft_add_mark(layout, (WeftPoint){ at[0], at[1] });
    }
}

void weft_lay_out_grid(WeftLayout *layout, const WeftFabric *fabric, uint32_t most_marks)
{
    const WeftGrid *grid = &fabric->grid;
    bool is_hypercube = grid->dimensions > 3 && fabric->switch_count == 1U << grid->dimensions;
    uint32_t blocks[WEFT_MAX_DIMENSIONS] = { 0 };
    layout->cells = choose_cells(grid, is_hypercube ? MIN(most_marks, 128) : most_marks, blocks);
    layout->gathered = "a block of the grid";
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        layout->mark_of[at] = cell_of(grid, &layout->cells, blocks, at);
    if (is_hypercube) {
        layout->style = "hypercube";
        place_hypercube(layout);
        return;
    }
    layout->style = grid->wraps ? "torus" : "mesh";
    if (fabric->shape == WEFT_SHAPE_HYPERX)
        layout->style = "hyperx";
    place_planes(layout, grid, blocks);
}
