/* What is laid over the picture of a fabric: its findings, and the place that the reader looks at. */
"use strict";

/**
 * @typedef {object} Scene All that one figure shows.
 * @property {Json} drawing
 * @property {Sheet} sheet
 * @property {Bundle[]} bundles
 * @property {Directory} directory
 * @property {Finding[]} findings
 * @property {string[]} labels Of the marks.
 * @property {Ghost[]} ghosts
 */
/** @typedef {Spot & {name: string, finding: Finding}} Ghost A switch that should be there. */
/** @typedef {Spot & {mark: number, isHosts: boolean}} Anchor Ghosts are numbered after the marks. */

/** @type {Record<string, string>} */
const SEVERITY_COLOURS = { error: "#c81e1e", warning: "#b45f00", note: "#59636e" };
const FOCUS_COLOUR = "#5b2fd1", MOST_KEYED_FINDINGS = 6;

/**
 * Beside the switch whose name begins most like its own, or else after the last leaf.
 * @param {Sheet} sheet
 * @param {Device[]} switches
 * @param {string} name
 */
function ghostSpot(sheet, switches, name) {
    const brief = briefNames(name), names = switches.map(device => briefNames(device.name));
    const twin = cheapest(names.map(other => -[...brief].findIndex((letter, i) => letter !== other[i])), 0);
    if (twin < 0)
        return { x: Math.max(...sheet.spots.map(spot => spot.x)) + 24, y: sheet.lowest };
    const { x, y } = sheet.spots[switches[twin].mark];
    return { x: x + Math.sign(compareNames(brief, names[twin])) * sheet.pitch / 2, y };
}

/**
 * Squeezes a level, so that a newcomer has a whole place in it.
 * @param {Spot[]} spots
 * @param {Spot} newcomer
 * @param {number} pitch
 */
function makeRoom(spots, newcomer, pitch) {
    const row = [...spots.filter(spot => spot.y === newcomer.y), newcomer], { x: at } = newcomer;
    const left = Math.min(...row.map(spot => spot.x)), width = Math.max(...row.map(spot => spot.x)) - left;
    for (const spot of row) {
        const shift = spot === newcomer ? pitch / 2 : spot.x >= at ? pitch : 0;
        spot.x = left + (spot.x + shift - left) * width / (width + pitch);
    }
}

/**
 * @param {Json} drawing
 * @param {Json[]} warnings
 * @returns {Scene}
 */
function readScene(drawing, warnings) {
    const sheet = drawingSheet(drawing), directory = readDirectory(drawing);
    const findings = readFindings(warnings, directory), switches = directory.devices.filter(device => device.isSwitch);
    /** @type {Ghost[]} */
    const ghosts = [];
    for (const finding of findings.filter(({ code }) => code === "missing-switch" && switches.length)) {
        const name = finding.devices.find(end => !end.place)?.name ?? `missing switch ${finding.number}`;
        const spot = ghostSpot(sheet, switches, name);
        if (sheet.layout === "tiers")
            makeRoom([...sheet.spots, ...ghosts], spot, sheet.pitch);
        ghosts.push({ ...spot, name, finding });
        /* The free ports that it has left are where its cables belong. */
        for (const row of finding.rows.filter(({ from, to }) => from.place?.port && !to.text))
            row.to = rowEnd(directory, name);
    }
    return { drawing, sheet, directory, findings, ghosts, bundles: readBundles(drawing),
             labels: markLabels(drawing, directory) };
}

/**
 * @param {Sheet} sheet
 * @param {{mark: number, isSwitch: boolean}} device
 * @returns {Anchor}
 */
function deviceAnchor(sheet, { mark, isSwitch }) {
    return { ...isSwitch ? sheet.spots[mark] : hostsSpot(sheet, mark), mark, isHosts: !isSwitch };
}

/**
 * @param {Scene} scene
 * @param {RowEnd} end
 * @returns {Anchor[]}
 */
function endAnchors({ sheet, directory, ghosts }, { name, place }) {
    return place ? devicesAt(directory, place).map(device => deviceAnchor(sheet, device))
        : ghosts.flatMap(({ x, y, name: own }, i) =>
            own === name ? [{ x, y, mark: sheet.spots.length + i, isHosts: false }] : []);
}

/**
 * The line on which a cable between two anchors lies, or would lie.
 * @param {Sheet} sheet
 * @param {Anchor} first
 * @param {Anchor} second
 */
function cablePath(sheet, first, second) {
    const [from, to] = [first.mark, second.mark].sort((a, b) => a - b), isToHosts = first.isHosts || second.isHosts;
    const kind = isToHosts ? BUNDLE_KINDS.toHosts : from === to ? BUNDLE_KINDS.within : BUNDLE_KINDS.between;
    const halves = to >= sheet.spots.length || (isToHosts && from !== to)
        ? strokeHalves(first, second) : bundleHalves(sheet, { kind, from, to, cables: 1, failed: 0 });
    return halves.map(strokePath).join("");
}

/**
 * Dashed if the cable is not there.
 * @param {Scene} scene
 * @param {FindingRow} row
 */
function rowLines(scene, { from, to }) {
    const [first, second] = [from, to].map(end => endAnchors(scene, end));
    const isPresent = to.place?.device && from.place?.port?.peer?.device === to.place.device;
    return first.length === 1 && second.length === 1
        ? [{ path: cablePath(scene.sheet, first[0], second[0]), dash: isPresent ? [1, 0] : [5, 4] }] : [];
}

/**
 * Where a finding is marked: on what is missing, or on the switches at fault, or where its rows start.
 * @param {Scene} scene
 * @param {Finding} finding
 */
function findingAnchors(scene, finding) {
    const ghost = scene.ghosts.find(one => one.finding === finding);
    if (ghost)
        return endAnchors(scene, rowEnd(scene.directory, ghost.name));
    /** @type {(ends: RowEnd[]) => Device[]} */
    const known = ends => ends.flatMap(end => end.place?.device ?? []);
    const choices = [
        known(finding.devices), known(finding.rows.map(row => row.from)),
        /* An adapter that is missing belongs among the hosts of its leaf. */
        known(finding.rows.map(row => row.to)).map(({ mark }) => ({ mark, isSwitch: false })),
        finding.rows.flatMap(row => devicesAt(scene.directory, row.from.place)),
    ];
    return (choices.find(devices => devices.length) ?? []).map(device => deviceAnchor(scene.sheet, device));
}

/** @param {Spot} spot */
function spotKey({ x, y }) {
    return `${x},${y}`;
}

/** @param {Scene} scene */
function markedFindings({ findings }) {
    return findings.filter(({ cause, severity, rows }) => !cause && severity !== "note" && rows.length);
}

/**
 * A badge bears the number of the worst finding there that no earlier badge bears, and a plus for others.
 * @param {Scene} scene
 */
function faultRows(scene) {
    const marked = markedFindings(scene);
    const pins = marked.flatMap(finding =>
        distinct(findingAnchors(scene, finding), spotKey).map(anchor => ({ ...anchor, finding })));
    const lines = marked.flatMap(finding => finding.rows.flatMap(row => rowLines(scene, row))
        .map(line => ({ ...line, colour: SEVERITY_COLOURS[finding.severity] })));
    const radius = Math.max(6.5, Math.min(9, 0.45 * scene.sheet.pitch));
    const shown = new Set();
    return {
        faultLines: distinct(lines, line => line.path).reverse(),
        badges: [...groupedBy(pins, spotKey).values()].map(here => {
            const { finding, ...anchor } = here.find(pin => !shown.has(pin.finding)) ?? here[0];
            shown.add(finding);
            const colour = SEVERITY_COLOURS[finding.severity], isGhost = anchor.mark >= scene.sheet.spots.length;
            return { ...anchor, colour, text: finding.number, area: (2 * radius) ** 2, plus: here.length > 1 ? "+" : "",
                     shape: anchor.isHosts ? "square" : "circle", fill: isGhost ? "#fff" : colour,
                     ink: isGhost ? colour : "#fff", dash: isGhost ? [3, 2] : [1, 0],
                     tip: here.map(pin => pin.finding).slice(0, MOST_KEYED_FINDINGS)
                         .map(({ number, message }) => `${number}: ${briefNames(message)}`).join("\n") };
        }),
    };
}

/**
 * The worst findings in words, a line each.
 * @param {Scene} scene
 * @param {number} top
 * @param {number} width
 */
function faultKeyRows(scene, top, width) {
    const rows = markedFindings(scene).slice(0, MOST_KEYED_FINDINGS).map(({ number, severity, message }, i) => {
        const colour = SEVERITY_COLOURS[severity], words = briefNames(message);
        return { x: 0, y: top + KEY_LINE * i, text: number, colour, fill: colour, ink: "#fff", area: 200,
                 shape: "circle", dash: [1, 0], tip: words,
                 words: clipped(words, Math.floor(words.length * (width - 20) / textWidth(words, 12))) };
    });
    return { keyBadges: rows, keyWords: rows.map(row => ({ ...row })) };
}

/**
 * The named ends and the lines of a place.
 * @param {Scene} scene
 * @param {Place} place
 * @returns {{ends: (Anchor & {text?: string})[], lines: {path: string, dash?: number[]}[]}}
 */
function placeOutline(scene, place) {
    const { sheet, bundles } = scene, { row, port, mark, bundle, finding } = place;
    /** @type {(device: Device, text?: string) => Anchor & {text?: string}} */
    const end = (device, text) => ({ ...deviceAnchor(sheet, device), text });
    /** @type {(ports: Port[]) => {path: string}[]} */
    const cables = ports => ports.flatMap(({ device, peer }) =>
        peer ? [{ path: cablePath(sheet, end(device), end(peer.device)) }] : []);
    /** @type {(chosen: Bundle[]) => {path: string}[]} */
    const whole = chosen => chosen.map(one => ({ path: bundleHalves(sheet, one).map(strokePath).join("") }));
    if (row) {
        return { lines: rowLines(scene, row), ends: [row.from, row.to].flatMap(at =>
            endAnchors(scene, at).map((anchor, i) => ({ ...anchor, text: i ? "" : at.text }))) };
    }
    if (port)
        return { lines: cables([port]), ends: [port, port.peer].flatMap(at => at ? [end(at.device, portName(at))] : []) };
    const devices = devicesAt(scene.directory, place);
    if (devices.length) {
        return { lines: cables(devices.flatMap(device => device.ports)),
                 ends: devices.map((device, i) => end(device, i ? "" : place.node ?? device.name)) };
    }
    if (mark !== undefined) {
        return { lines: whole(bundles.filter(({ from, to }) => from === mark || to === mark)),
                 ends: [{ ...deviceAnchor(sheet, { mark, isSwitch: true }), text: scene.labels[mark] }] };
    }
    if (bundle !== undefined)
        return { lines: whole([bundles[bundle]]), ends: [] };
    return { lines: finding?.rows.flatMap(one => rowLines(scene, one)) ?? [],
             ends: finding ? findingAnchors(scene, finding) : [] };
}

/**
 * @param {Scene} scene
 * @param {Place} place
 */
function focusRows(scene, place) {
    const { ends, lines } = placeOutline(scene, place), middle = Math.max(...scene.sheet.spots.map(at => at.x)) / 2;
    const named = ends.filter(end => end.text).sort((a, b) => a.y - b.y);
    return {
        focusLines: distinct(lines, line => line.path).map(line => ({ dash: [1, 0], ...line })),
        focusRings: distinct(ends, spotKey).map(({ x, y }) => ({ x, y })),
        /* A name lies toward the middle, where there is room, and clear of its row and of the one before. */
        focusNames: named.map(({ x, y, text = "" }, i) => ({
            text: clipped(briefNames(text), 56), align: x > middle ? "right" : "left",
            x: x + (x > middle ? -12 : 12), y: y + (i || y < 20 ? 21 : -21) + (i && named[0].y < 20 && y < 20 ? 18 : 0),
        })),
    };
}

function faultLineLayers() {
    const dash = { strokeDash: { field: "dash" } };
    return [
        drawingLayer("path", "faultLines", { stroke: { field: "colour" }, strokeWidth: 1.5, ...dash }),
        drawingLayer("path", "focusLines", { stroke: FOCUS_COLOUR, strokeWidth: 2.6, ...dash }),
    ];
}

/** @param {string} data */
function badgeLayers(data) {
    const number = drawingLayer("text", data, { text: { field: "text" }, fill: { field: "ink" }, fontSize: 10,
                                                fontWeight: "bold", align: "center", baseline: "middle", dy: 0.5 });
    return [
        drawingLayer("symbol", data, { shape: { field: "shape" }, size: { field: "area" }, fill: { field: "fill" },
                                       stroke: { field: "colour" }, strokeWidth: 1.5, strokeDash: { field: "dash" } }),
        { ...number, name: `${number.name}-numbers` },
    ];
}

function faultMarkLayers() {
    return [
        ...badgeLayers("badges"), ...badgeLayers("keyBadges"),
        { ...drawingLayer("text", "badges", { text: { field: "plus" }, fill: { field: "colour" }, dx: 6, dy: -8,
                                              fontSize: 12, fontWeight: "bold" }), name: "fabric-badges-plus" },
        drawingLayer("text", "keyWords", { text: { field: "words" }, dx: 13, fontSize: 12, baseline: "middle",
                                           fill: DRAWING_INK }),
        drawingLayer("symbol", "focusRings", { size: 700, stroke: FOCUS_COLOUR, strokeWidth: 2.6 }),
        ...outlinedLayers("focusNames", { fontSize: 13, fontWeight: "bold", fill: FOCUS_COLOUR }, 8),
    ];
}
