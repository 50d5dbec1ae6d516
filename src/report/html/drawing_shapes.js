/* The geometry of a result's `drawing`, in pixels. A line has two halves, and each shows the
 * traffic that leaves the end which it touches. */
"use strict";

/** @typedef {{x: number, y: number}} Spot */
/** @typedef {{start: Spot, bend: Spot, end: Spot}} Stroke A quadratic curve. */
/** @typedef {{kind: number, from: number, to: number, cables: number, failed: number}} Bundle */
/**
 * @typedef {object} Sheet
 * @property {string} layout
 * @property {number[]} sides
 * @property {Spot[]} spots Of the marks.
 * @property {(point: Spot) => Spot} place From the drawing's units to pixels.
 * @property {number} pitch Between neighbouring marks.
 * @property {number} radius Of a mark.
 * @property {number} outerCount The marks after so many are switches inside a node.
 * @property {number} lowest The y of the bottom row.
 */

const BUNDLE_KINDS = { between: 0, toHosts: 1, within: 2 };

/** @param {string} text */
function numberColumn(text) {
    return text ? text.split(" ").map(Number) : [];
}

/**
 * @param {Json} drawing
 * @returns {Sheet}
 */
function drawingSheet(drawing) {
    const xs = numberColumn(drawing.marks.x), ys = numberColumn(drawing.marks.y);
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    const [across, down] = [Math.max(...xs) - left, Math.max(...ys) - top];
    const isFree = drawing.layout === "graph";
    const sides = numberColumn(drawing.sides);
    const outerCount = sides.length ? sides.reduce((count, side) => count * side) : xs.length;
    const widestStep = isFree || outerCount < xs.length ? 200 : 96;
    const scale = Math.min(860 / across, (isFree ? 520 : 600) / down, widestStep);
    const pitch = isFree ? Math.min(scale, 300 / Math.sqrt(xs.length)) : scale;
    /** @param {Spot} point */
    const place = point => ({ x: (point.x - left) * scale, y: (point.y - top) * scale });
    const share = ["tiers", "ring"].includes(drawing.layout) ? 0.24 : 0.12;
    return {
        layout: drawing.layout, sides, outerCount, place, pitch,
        spots: xs.map((x, i) => place({ x, y: ys[i] })),
        radius: Math.max(2.2, Math.min(8, share * pitch)), lowest: down * scale,
    };
}

/**
 * @param {Spot} from
 * @param {Spot} to
 * @returns {Spot}
 */
function spotBetween(from, to, share = 0.5) {
    return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/**
 * @param {Spot} from
 * @param {number} degrees Clockwise from the right.
 * @param {number} length
 * @returns {Spot}
 */
function spotToward(from, degrees, length) {
    const radians = degrees * Math.PI / 180;
    return { x: from.x + length * Math.cos(radians), y: from.y + length * Math.sin(radians) };
}

/**
 * @param {Spot} from
 * @param {Spot} to
 */
function bearing(from, to) {
    return Math.atan2(to.y - from.y, to.x - from.x) * 180 / Math.PI;
}

/**
 * @param {Spot} from
 * @param {Spot} to
 * @returns {Stroke[]}
 */
function strokeHalves(from, to, bend = spotBetween(from, to)) {
    const first = spotBetween(from, bend), second = spotBetween(bend, to);
    const end = spotBetween(first, second);
    return [{ start: from, bend: first, end }, { start: to, bend: second, end }];
}

/**
 * Bows aside, to pass the marks that lie between its ends.
 * @param {Spot} from
 * @param {Spot} to
 */
function bowedHalves(from, to) {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const side = Math.abs(to.x - from.x) > Math.abs(to.y - from.y) ? -90 : 180;
    return strokeHalves(from, to, spotToward(spotBetween(from, to), side, 0.22 * length));
}

/**
 * The stub by which a link leaves a plane, or wraps around it.
 * @param {Sheet} sheet
 * @param {number} mark
 * @param {number} dimension
 * @param {number} step From this mark's coordinate to the far one's.
 * @returns {Stroke}
 */
function gridStub(sheet, mark, dimension, step) {
    const side = sheet.sides[dimension], start = sheet.spots[mark];
    const axis = [0, 90, -45, -20, -70][dimension] ?? -4 * dimension - 12;
    const leadsUp = step === 1 || step < -1;
    const fan = 70 * (((step + side) % side - 0.5) / (side - 1) - 0.5);
    const degrees = sheet.layout === "hyperx" ? 180 * dimension - 45 + fan
                                              : axis + (leadsUp ? 0 : 180);
    const isPastNode = leadsUp && sheet.outerCount < sheet.spots.length;
    const length = dimension < 2 ? Math.min(0.5 * sheet.pitch, 48) : 0.42 * sheet.pitch;
    const end = spotToward(start, degrees, isPastNode ? 0.85 * sheet.pitch : length);
    return { start, bend: spotBetween(start, end), end };
}

/**
 * @param {Sheet} sheet
 * @param {Bundle} bundle
 */
function gridHalves(sheet, { from, to }) {
    let dimension = 0, step = 0;
    for (let stride = 1; dimension < sheet.sides.length; stride *= sheet.sides[dimension++]) {
        const side = sheet.sides[dimension];
        step = Math.floor(to / stride) % side - Math.floor(from / stride) % side;
        if (step)
            break;
    }
    if (dimension < 2 && step === 1)
        return strokeHalves(sheet.spots[from], sheet.spots[to]);
    if (sheet.layout === "hypercube" || (sheet.layout === "hyperx" && dimension < 2))
        return bowedHalves(sheet.spots[from], sheet.spots[to]);
    return [gridStub(sheet, from, dimension, step), gridStub(sheet, to, dimension, -step)];
}

/**
 * The longer a chord, the nearer to the centre it passes.
 * @param {Sheet} sheet
 * @param {Spot} from
 * @param {Spot} to
 */
function chordHalves(sheet, from, to) {
    const centre = sheet.place({ x: 0, y: 0 });
    const [near, far] = [from, to].map(spot => Math.hypot(spot.x - centre.x, spot.y - centre.y));
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    if (length < 1.1 * sheet.pitch || Math.abs(near - far) > 0.1 * far)
        return strokeHalves(from, to);
    const pull = Math.min(0.45, 0.4 * length / far);
    return strokeHalves(from, to, spotBetween(spotBetween(from, to), centre, pull));
}

/**
 * @param {Sheet} sheet
 * @param {number} mark
 */
function markRadius(sheet, mark) {
    return mark < sheet.outerCount ? sheet.radius : 0.024 * sheet.pitch;
}

/**
 * Where the hosts of a mark are drawn.
 * @param {Sheet} sheet
 * @param {number} mark
 */
function hostsSpot(sheet, mark) {
    const spot = sheet.spots[mark];
    if (sheet.layout === "ring")
        return spotToward(spot, bearing(sheet.place({ x: 0, y: 0 }), spot), sheet.radius + 20);
    if (sheet.layout === "tiers")
        return spotToward(spot, spot.y > sheet.lowest - 1 ? 90 : -90, sheet.radius + 28);
    const share = mark < sheet.outerCount ? 0.5 : 0.11;
    return spotToward(spot, 45, Math.min(share * sheet.pitch, 42));
}

/**
 * The halves for a bundle's two ways, out and back; none for a bundle within a mark.
 * @param {Sheet} sheet
 * @param {Bundle} bundle
 */
function bundleHalves(sheet, bundle) {
    const from = sheet.spots[bundle.from], to = sheet.spots[bundle.to];
    if (bundle.kind === BUNDLE_KINDS.within)
        return [];
    if (bundle.kind === BUNDLE_KINDS.toHosts) {
        const hosts = hostsSpot(sheet, bundle.from);
        const edge = spotToward(from, bearing(from, hosts), markRadius(sheet, bundle.from) / 2);
        return strokeHalves(edge, hosts);
    }
    if (bundle.to >= sheet.outerCount)
        return Math.hypot(to.x - from.x, to.y - from.y) < sheet.pitch / 3 ? strokeHalves(from, to)
                                                                          : bowedHalves(from, to);
    if (sheet.sides.length)
        return gridHalves(sheet, bundle);
    if (sheet.layout === "ring")
        return chordHalves(sheet, from, to);
    return sheet.layout === "tiers" && from.y === to.y ? bowedHalves(from, to)
                                                       : strokeHalves(from, to);
}

/** @param {Stroke} stroke */
function strokePath({ start, bend, end }) {
    const [from, via, to] = [start, bend, end].map(at => `${at.x.toFixed(1)},${at.y.toFixed(1)}`);
    return `M${from}Q${via} ${to}`;
}
