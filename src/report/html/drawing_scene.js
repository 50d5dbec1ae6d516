/* Where devices and cables lie in the picture of a fabric, with those that are missing. */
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
