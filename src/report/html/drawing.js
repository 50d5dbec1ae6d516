/* The picture of a fabric. */
"use strict";

/** @typedef {{measure: string, statistic: string}} Colouring */

/** @type {Record<string, {choice: string, legend: string, unit: string}>} */
const LINK_MEASURES = {
    busy_percent: { choice: "load", legend: "Time spent sending (%)", unit: "% busy" },
    stalled_percent: { choice: "stalls", legend: "Time waiting for credit (%)", unit: "% stalled" },
    paused_percent: { choice: "time paused", legend: "Time paused by PFC (%)", unit: "% paused" },
    pauses: { choice: "pauses", legend: "Pauses received", unit: " pauses" },
    marks: { choice: "marks", legend: "Packets marked by ECN", unit: " marked" },
    trims: { choice: "trims", legend: "Packets trimmed", unit: " trimmed" },
    drops: { choice: "drops", legend: "Packets dropped", unit: " dropped" },
    paths: { choice: "paths", legend: "Paths on a link between switches", unit: " paths" },
};
const LINK_COLOURS = ["#c9d1da", "#f3d27a", "#f29a3f", "#d7402b", "#6d0b3c"];
const DRAWING_INK = "#30363d", CYCLE_COLOUR = "#0072b2", DESIGN_COLOUR = "#7f9db9", HOSTS_COLOUR = "#9aa3ad";
const FAILURE_CROSS = "M-1,-1L1,1M-1,1L1,-1";

/**
 * @param {Json} drawing
 * @returns {Bundle[]}
 */
function readBundles(drawing) {
    const [kinds, from, to, cables, failed] =
        ["kind", "from", "to", "cables", "failed"].map(key => numberColumn(drawing.bundles[key]));
    return kinds.map((kind, i) => ({
        kind, from: from[i], to: to[i], cables: cables[i], failed: failed[i],
    }));
}

/** @param {Json} drawing */
function markNames(drawing) {
    const names = drawing.marks.names;
    return numberColumn(drawing.marks.switches).map(
        (count, i) => count > 1 ? `${names[i]} and ${count - 1} more` : String(names[i]));
}

/**
 * For each way of each bundle: its value under a colouring, and its figures in words.
 * @param {Json} drawing
 * @param {Bundle[]} bundles
 * @param {Colouring} colouring
 */
function readWays(drawing, bundles, colouring) {
    const names = markNames(drawing);
    const measures = Object.entries(drawing.measures).map(([key, columns]) => ({
        key, worst: numberColumn(columns.worst), mean: numberColumn(columns.mean ?? columns.worst),
        links: columns.worst_links,
    }));
    const shown = measures.find(measure => measure.key === colouring.measure);
    const values = colouring.statistic === "mean" ? shown?.mean : shown?.worst;
    return bundles.flatMap((bundle, i) => [2 * i, 2 * i + 1].map(way => {
        const ends = [names[bundle.from], bundle.from === bundle.to ? "hosts" : names[bundle.to]];
        const lines = [bundle.kind === BUNDLE_KINDS.within
            ? `within ${ends[0]}` : (way % 2 ? ends.reverse() : ends).join(" → ")];
        if (bundle.cables > 1 || bundle.failed)
            lines.push(`cables: ${bundle.cables}${bundle.failed ? `, failed: ${bundle.failed}` : ""}`);
        const isCounted = colouring.measure !== "paths" || bundle.kind !== BUNDLE_KINDS.toHosts;
        for (const { key, worst, mean } of isCounted ? measures : [])
            lines.push((bundle.cables > 1 ? [`worst ${worst[way]}`, `mean ${mean[way]}`]
                                          : [worst[way]])
                .map(amount => amount + LINK_MEASURES[key].unit).join(", "));
        if (shown?.links[way])
            lines.push(`${bundle.cables > 1 ? "worst link: " : ""}${shown.links[way]}`);
        return { value: values?.[way] ?? 0, isCounted, tip: lines.join("\n") };
    }));
}

/**
 * The rows that Vega draws, in pixels.
 * @param {Json} drawing
 * @param {Sheet} sheet
 * @param {Colouring} colouring
 */
function drawingRows(drawing, sheet, colouring) {
    const bundles = readBundles(drawing), ways = readWays(drawing, bundles, colouring);
    const inCycle = new Set(numberColumn(drawing.cycle)), dead = numberColumn(drawing.marks.failed);
    /** @type {Record<string, Json[]>} */
    const rows = { links: [], dead: [], cycle: [], arrows: [], hosts: [], failures: [] };
    rows.switches = markNames(drawing).map((name, i) => ({
        ...sheet.spots[i], area: (2 * markRadius(sheet, i)) ** 2,
        tip: dead[i] ? `${name}\nfailed switches: ${dead[i]}` : name,
    }));
    rows.failures = rows.switches.filter((_, i) => dead[i]);
    bundles.forEach((bundle, i) => {
        const halves = bundleHalves(sheet, bundle), both = [ways[2 * i], ways[2 * i + 1]];
        const isInCycle = [inCycle.has(2 * i), inCycle.has(2 * i + 1)];
        const mark = rows.switches[bundle.from];
        if (bundle.kind === BUNDLE_KINDS.toHosts)
            rows.hosts.push({ ...halves[1].start, area: Math.max(6, mark.area / 4),
                              tip: `${both[0].tip}\n\n${both[1].tip}` });
        if (bundle.kind === BUNDLE_KINDS.within) {
            const hotter = both[both[1].value > both[0].value ? 1 : 0];
            Object.assign(mark, { value: hotter.value, tip: `${mark.tip}\n\n${hotter.tip}`,
                                  isInCycle: isInCycle.includes(true) });
            if (bundle.failed && !dead[bundle.from])
                rows.failures.push(mark);
        }
        halves.forEach((half, back) => {
            const row = { ...both[back], bundle: i, path: strokePath(half) };
            rows[bundle.failed === bundle.cables ? "dead" : "links"].push(row);
            if (bundle.failed && !dead[bundle.from] && !dead[bundle.to])
                rows.failures.push({ ...half.end, tip: row.tip });
            if (isInCycle.includes(true))
                rows.cycle.push(row);
            if (isInCycle[back])
                rows.arrows.push({ ...half.end, tip: row.tip,
                                   angle: bearing(half.bend, half.end) + 90 });
        });
    });
    rows.links.sort((first, second) => first.value - second.value);
    rows.captions = drawing.captions.map(
        (/** @type {Json} */ at) => ({ ...at, ...sheet.place(at) }));
    return rows;
}

/**
 * A Vega mark for each row. A channel is a rule or a constant.
 * @param {string} type
 * @param {string} data
 * @param {Record<string, Json>} channels
 */
function drawingLayer(type, data, channels) {
    const place = type === "path" ? { path: { field: "path" } }
                                  : { x: { field: "x" }, y: { field: "y" } };
    const rules = Object.entries(channels).map(
        ([name, rule]) => [name, typeof rule === "object" ? rule : { value: rule }]);
    const enter = { ...place, tooltip: { field: "tip" }, ...Object.fromEntries(rules) };
    return { type, name: `fabric-${data}`, from: { data }, aria: false, encode: { enter } };
}

/**
 * @param {Sheet} sheet
 * @param {number} lineCount
 */
function drawingLayers(sheet, lineCount) {
    const crowding = sheet.sides.length ? Infinity : 32 / Math.sqrt(lineCount);
    const room = sheet.pitch / (sheet.outerCount < sheet.spots.length ? 55 : 11);
    const width = Math.max(0.9, Math.min(4, room, crowding));
    const hotWidth = sheet.sides.length ? Math.max(1.4 * width, 4) : 1.5 * width;
    const outline = sheet.radius < 4 ? "#7d8792" : DRAWING_INK;
    const colour = { scale: "colour", field: "value" }, area = (2 * sheet.radius) ** 2;
    return [
        drawingLayer("path", "cycle", { stroke: CYCLE_COLOUR, strokeWidth: 1.3 * width + 6,
                                        strokeOpacity: 0.45 }),
        drawingLayer("path", "dead", { stroke: DRAWING_INK, strokeWidth: 1,
                                       strokeDash: { value: [3, 3] } }),
        drawingLayer("path", "links", { stroke: colour, strokeWidth: {
            signal: `lerp([${0.75 * width}, ${hotWidth}], pow(scale('heat', datum.value), 2))`,
        } }),
        ...faultLineLayers(),
        drawingLayer("symbol", "hosts", { shape: "square", size: { field: "area" }, fill: HOSTS_COLOUR }),
        drawingLayer("symbol", "switches", {
            size: { signal: "datum.area * (isValid(datum.value) ? 1.7 : 1)" },
            fill: [{ test: "isValid(datum.value)", ...colour }, { value: "#fff" }],
            stroke: [{ test: "datum.isInCycle", value: CYCLE_COLOUR }, { value: outline }],
            strokeWidth: { signal: `datum.isInCycle ? 3 : ${Math.min(1.3, sheet.radius / 4)}` },
        }),
        drawingLayer("symbol", "arrows", { shape: "triangle", angle: { field: "angle" },
                                           size: Math.max(90, 1.3 * area), fill: CYCLE_COLOUR,
                                           stroke: "#fff", strokeWidth: 0.7 }),
        drawingLayer("symbol", "failures", { shape: FAILURE_CROSS, size: Math.max(50, 0.6 * area),
                                             stroke: "#000", strokeWidth: 2 }),
        drawingLayer("text", "captions", { text: { field: "text" }, fontSize: 12, fill: "#59636e",
                                           align: sheet.layout === "tiers" ? "right" : "center",
                                           baseline: "middle" }),
        ...outlinedLayers("labels", { fontSize: LABEL_SIZE, angle: { field: "angle" }, fill: { field: "colour" } }, 3.5),
        ...keyLayers(),
        ...faultMarkLayers(),
    ];
}

/**
 * @param {Scene} scene
 * @param {Record<string, Json[]>} rows
 */
function keyEntries({ drawing, ghosts }, rows) {
    const plain = { shape: "circle", fill: "#fff", stroke: DRAWING_INK, dash: [1, 0] };
    const fault = { ...plain, shape: "M-1.4,0H1.4", stroke: SEVERITY_COLOURS.warning };
    /** @type {(isDashed: boolean) => boolean} */
    const hasLine = isDashed => rows.faultLines.some(line => line.dash[1] > 0 === isDashed);
    /** @type {[any, Json][]} */
    const entries = [
        [true, { ...plain, text: drawing.gathered ? "group of switches" : "switch" }],
        [rows.hosts.length, { ...plain, shape: "square", fill: HOSTS_COLOUR, stroke: HOSTS_COLOUR, text: "hosts" }],
        [rows.failures.length, { ...plain, shape: FAILURE_CROSS, text: "failure" }],
        [rows.arrows.length, { ...plain, shape: "triangle", fill: CYCLE_COLOUR, stroke: CYCLE_COLOUR, text: "cycle" }],
        ...["error", "warning"].map(text => /** @type {[boolean, Json]} */ ([
            rows.badges.some(badge => badge.colour === SEVERITY_COLOURS[text]),
            { ...plain, fill: SEVERITY_COLOURS[text], stroke: SEVERITY_COLOURS[text], text }])),
        [ghosts.length, { ...plain, stroke: SEVERITY_COLOURS.error, dash: [3, 2], text: "missing switch" }],
        [rows.badges.some(badge => badge.plus),
         { ...fault, shape: "M-.7,0H.7M0,-.7V.7", text: "more findings there" }],
        [hasLine(false), { ...fault, text: "cable at fault" }],
        [hasLine(true), { ...fault, dash: [5, 3], text: "missing cable" }],
    ];
    return entries.filter(([isShown]) => isShown).map(([, entry]) => entry);
}

/**
 * The rows of the fabric, of its faults and of the words about both.
 * @param {Scene} scene
 * @param {Colouring} colouring
 */
function sceneRows(scene, colouring) {
    const { sheet } = scene, faults = faultRows(scene);
    /** @type {Record<string, Json[]>} */
    const rows = { ...drawingRows(scene.drawing, sheet, colouring), ...faults, ...focusRows(scene, {}),
                   ...colouring.measure ? { faultLines: [] } : {} };
    rows.labels = placeLabels(scene, new Map(faults.badges.filter(badge => !badge.isHosts)
        .map(badge => [badge.mark, badge.colour])));
    const width = Math.max(420, ...sheet.spots.map(spot => spot.x));
    const bottom = Math.max(sheet.lowest + Math.min(0.5 * sheet.pitch, 50), ...rows.labels.map(labelBottom),
                            ...[...rows.hosts, ...rows.captions].map(row => row.y + 4));
    rows.key = keyRows(keyEntries(scene, rows), bottom + 16, width);
    return Object.assign(rows, faultKeyRows(scene, rows.key[rows.key.length - 1].y + 1.3 * KEY_LINE, Math.max(width, 640)));
}

/**
 * @param {Record<string, Json[]>} rows
 * @param {Colouring} colouring
 * @param {Json[]} peers
 */
function colourDomain(rows, { measure, statistic }, peers) {
    const others = peers.map(({ measures }) => measures[measure]).flatMap(columns =>
        numberColumn(columns?.[statistic] ?? columns?.worst));
    const values = [...rows.links.filter(row => row.isCounted), ...rows.switches].flatMap(row => row.value ?? []);
    const highest = Math.max(0, ...values, ...others), least = Math.min(...values);
    /* Paths have no natural full scale: what matters is how unevenly they are spread. An even
     * spread lies in the middle, so that it does not look like a fabric of hot links. */
    return { highest, domain: measure !== "paths" ? [0, highest || 1]
        : least < highest ? [least, highest] : [0, 2 * highest || 1] };
}

/**
 * @param {Scene} scene
 * @param {Colouring} colouring
 * @param {Json[]} peers
 */
function drawingSpec(scene, colouring, peers) {
    const { sheet } = scene, rows = sceneRows(scene, colouring), font = DRAWING_FONT;
    const { highest, domain } = colourDomain(rows, colouring, peers);
    const plain = markedFindings(scene).length ? LINK_COLOURS[0] : DESIGN_COLOUR;
    const colours = colouring.measure ? LINK_COLOURS : [plain, plain];
    const scale = { type: "linear", domain, zero: false, nice: true, clamp: true };
    const legend = {
        stroke: "colour", type: "gradient", orient: "bottom", direction: "horizontal", offset: 14,
        title: LINK_MEASURES[colouring.measure]?.legend, gradientLength: 260, gradientThickness: 10,
        titleFontSize: 12, titleFontWeight: "normal", titleLimit: 260, labelFontSize: 11,
        titleFont: font, labelFont: font, tickCount: 5,
    };
    return {
        width: Math.max(...sheet.spots.map(spot => spot.x)), padding: 16,
        height: Math.max(...[...rows.key, ...rows.keyWords].map(row => row.y + 6)),
        background: "#fff",
        config: { legend: { layout: { bottom: { anchor: "middle" } } }, text: { font } },
        data: Object.entries(rows).map(([name, values]) => ({ name, values })),
        scales: [{ ...scale, name: "colour", range: colours, interpolate: "rgb" },
                 { ...scale, name: "heat", range: [0, 1] }],
        legends: highest > 0 ? [legend] : [],
        marks: drawingLayers(sheet, rows.links.length),
    };
}

/** @param {Bundle[]} bundles */
function cablesSentence(bundles) {
    const counts = bundles.filter(({ kind }) => kind === BUNDLE_KINDS.between).map(({ cables }) => cables);
    const least = Math.min(...counts), most = Math.max(1, ...counts);
    return most > 1 && `A line between circles is ${least < most ? `${showPlain(least)} to ` : ""}` +
                       `${showPlain(most)} cables.`;
}

/** @param {Json} drawing */
function drawingCaption(drawing) {
    const counts = numberColumn(drawing.marks.switches), bundles = readBundles(drawing);
    const total = counts.reduce((sum, count) => sum + count);
    const { sides, outerCount } = drawingSheet(drawing);
    const hasPlanes = drawing.layout !== "hypercube" && sides.length > 2;
    const hasMeasures = Object.keys(drawing.measures).length > 0;
    const isMeasured = Object.values(drawing.measures).some(({ worst }) => /[1-9]/.test(worst));
    return [
        typeof drawing.offered_load === "number" &&
            `At an offered load of ${Number(drawing.offered_load.toPrecision(3))}.`,
        drawing.gathered
            ? `The ${total.toLocaleString("en")} switches are gathered: a circle is up to ` +
              `${Math.max(...counts)} (${drawing.gathered}), and a square their hosts.`
            : "A circle is a switch, and a square its hosts.",
        outerCount < counts.length && "The small circles are the routers inside a node.",
        isMeasured && "Coloured by traffic, each half of a line shows what leaves the end it touches.",
        hasMeasures && !isMeasured && "Links are grey, since nothing was counted on them.",
        cablesSentence(bundles),
        hasMeasures && bundles.some(bundle => bundle.kind === BUNDLE_KINDS.within) &&
            `A circle's fill shows the links within it${drawing.has_machine_parts
                ? ", with those that the machine adds to the fabric" : ""}.`,
        drawing.measures.paths && "Paths are not counted on host links.",
        drawing.layout === "torus" && "Stubs at the edges wrap around.",
        hasPlanes && "Slanting stubs lead to other planes.",
        bundles.some(bundle => bundle.failed) &&
            "A cross marks a failure, and a dashed line has no cable left.",
        drawing.cycle && "Blue arrows follow the cycle of buffers that can wait for each other.",
    ].filter(Boolean).join(" ");
}
