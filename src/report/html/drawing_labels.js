/* The words in the picture of a fabric: the names of its marks, and its key. */
"use strict";

/** @typedef {Spot & {text: string, colour: string}} Named */
/** @typedef {Named & {angle: number, align: string}} Label */

const DRAWING_FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const LABEL_SIZE = 10, LONGEST_LABEL = 26, KEY_LINE = 19, SLANT_DEGREES = 55;
const WORD_ENDS = /(?<=[-_/ ])/;
const textRuler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * @param {string} text
 * @param {number} size
 */
function textWidth(text, size) {
    textRuler.font = `${size}px ${DRAWING_FONT}`;
    return textRuler.measureText(text).width;
}

/**
 * @param {string} text
 * @param {number} most
 */
function clipped(text, most) {
    const letters = [...text];
    return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/**
 * "leaf-01…20" for the first and last of some names.
 * @param {string[]} names
 */
function rangeOfNames(names) {
    const sorted = names.map(briefNames).sort(compareNames), first = sorted[0], last = sorted[sorted.length - 1];
    if (first === last)
        return first;
    const parts = [first, last].map(name => name.split(WORD_ENDS));
    return `${first}…${parts[1].slice(parts[1].findIndex((part, i) => part !== parts[0][i])).join("")}`;
}

/**
 * @param {Json} drawing
 * @param {Directory} directory
 * @returns {string[]}
 */
function markLabels(drawing, directory) {
    const members = groupedBy(directory.devices.filter(device => device.isSwitch), device => device.mark);
    return markNames(drawing).map(
        (name, mark) => rangeOfNames(members.get(mark)?.map(device => device.name) ?? [name]));
}

/**
 * A level's names lie flat if they all fit, and slant if not. A crowded level names every few marks.
 * @param {Sheet} sheet
 * @param {Named[]} row Those that matter most first.
 * @returns {Label[]}
 */
function levelLabels(sheet, row) {
    const isFlat = [...row].sort((a, b) => a.x - b.x).every((at, i, all) => i === 0 ||
        at.x - all[i - 1].x > (textWidth(at.text, LABEL_SIZE) + textWidth(all[i - 1].text, LABEL_SIZE)) / 2 + 6);
    const isLowest = row[0].y > sheet.lowest - 1;
    const isBeneath = isLowest || (!isFlat && sheet.spots.some(({ y }) => y < row[0].y));
    const drop = isLowest ? sheet.radius + 45 : (isBeneath ? 1 : -1) * (sheet.radius + 9);
    /** @type {Label[]} */
    const labels = [];
    for (const at of row)
        if (labels.every(({ x }) => Math.abs(x - at.x) >= 12))
            labels.push({ ...at, y: at.y + drop, angle: isFlat ? 0 : -SLANT_DEGREES,
                          align: isFlat ? "center" : isBeneath ? "right" : "left" });
    return labels;
}

/**
 * Above each mark, unless that would cover another label or mark.
 * @param {Sheet} sheet
 * @param {Named[]} marks
 * @returns {Label[]}
 */
function scatteredLabels(sheet, marks) {
    const taken = sheet.spots.map(({ x, y }) => ({ x, y, reach: sheet.radius }));
    return marks.flatMap(at => {
        const box = { x: at.x, y: at.y - sheet.radius - 9, reach: textWidth(at.text, LABEL_SIZE) / 2 + 3 };
        if (taken.some(({ x, y, reach }) => Math.abs(y - box.y) < 11 && Math.abs(x - box.x) < reach + box.reach))
            return [];
        taken.push(box);
        return [{ ...at, y: box.y, angle: 0, align: "center" }];
    });
}

/**
 * @param {Scene} scene
 * @param {Map<number, string>} faulty The colours of the marks that are named before any other.
 */
function placeLabels({ drawing, sheet, labels, ghosts }, faulty) {
    const marks = labels.slice(0, sheet.outerCount).map((name, mark) =>
        ({ ...sheet.spots[mark], name, colour: faulty.get(mark) }));
    /* A ring of groups has their names as captions, and no room for more. */
    const sound = sheet.layout === "ring" && drawing.captions.length ? [] : marks.filter(at => !at.colour);
    const site = sharedStart(labels);
    const named = [...ghosts.map(ghost => ({ ...ghost, colour: SEVERITY_COLOURS[ghost.finding.severity] })),
                   ...marks.filter(at => at.colour), ...sound]
        .map(({ x, y, name, colour }) =>
            ({ x, y, colour: colour ?? "#59636e", text: shortLabel(briefNames(name), site) }));
    if (sheet.layout !== "tiers")
        return scatteredLabels(sheet, named);
    return [...groupedBy(named, at => at.y).values()].flatMap(row => levelLabels(sheet, row));
}

/**
 * The whole words with which all names begin, if any name is too long with them.
 * @param {string[]} names
 */
function sharedStart(names) {
    const words = names[0].split(WORD_ENDS), starts = words.map((_, count) => words.slice(0, count).join(""));
    return names.some(name => name.length > LONGEST_LABEL)
        ? starts.filter(start => names.every(name => name.startsWith(start))).pop() ?? "" : "";
}

/**
 * Keeps the end, by which names mostly differ.
 * @param {string} name
 * @param {string} start Left out, as it tells nothing.
 */
function shortLabel(name, start) {
    const end = [...name.slice(name.startsWith(start) ? start.length : 0)].slice(-LONGEST_LABEL).join("");
    return end === name ? name : `…${end}`;
}

/** @param {Label} label */
function labelBottom(label) {
    const drop = Math.sin(SLANT_DEGREES * Math.PI / 180) * textWidth(label.text, LABEL_SIZE);
    return label.y + 6 + (label.align === "right" ? drop : 0);
}

/**
 * Sets a key's entries in lines.
 * @template {{text: string}} Entry
 * @param {Entry[]} entries
 * @param {number} top
 * @param {number} width
 */
function keyRows(entries, top, width) {
    let x = 0, y = top;
    return entries.map(entry => {
        const room = textWidth(entry.text, 12) + 36;
        if (x > 0 && x + room > width)
            [x, y] = [0, y + KEY_LINE];
        x += room;
        return { ...entry, x: x - room, y };
    });
}

/**
 * Text that stays legible over lines: a white outline, then the letters.
 * @param {string} data
 * @param {Record<string, Json>} channels
 * @param {number} outline
 */
function outlinedLayers(data, channels, outline) {
    const text = { text: { field: "text" }, baseline: "middle", align: { field: "align" }, ...channels };
    const beneath = drawingLayer("text", data, { ...text, stroke: "#fff", strokeWidth: outline, strokeJoin: "round" });
    return [{ ...beneath, name: `${beneath.name}-outline` }, drawingLayer("text", data, text)];
}

function keyLayers() {
    return [
        drawingLayer("symbol", "key", { shape: { field: "shape" }, size: 90, fill: { field: "fill" },
                                        stroke: { field: "stroke" }, strokeWidth: 1.5,
                                        strokeDash: { field: "dash" } }),
        { ...drawingLayer("text", "key", { text: { field: "text" }, dx: 12, fontSize: 12, baseline: "middle",
                                           fill: DRAWING_INK }), name: "fabric-key-text" },
    ];
}
