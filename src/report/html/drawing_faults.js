/* The badges and lines that mark findings in the picture of a fabric, and the layers over it. */
"use strict";

/** @type {Record<string, string>} */
const SEVERITY_COLOURS = { error: "#c81e1e", warning: "#b45f00", note: "#59636e" };
const FOCUS_COLOUR = "#5b2fd1", MOST_KEYED_FINDINGS = 6;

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

function faultLineLayers() {
    const dash = { strokeDash: { field: "dash" } };
    return [
        drawingLayer("path", "faultLines", { stroke: { field: "colour" }, strokeWidth: 1.8, ...dash }),
        drawingLayer("path", "focusLines", { stroke: FOCUS_COLOUR, strokeWidth: 3, ...dash }),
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
