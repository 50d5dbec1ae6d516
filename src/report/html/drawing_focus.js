/* The rings, lines and names that show in the picture what the reader looks at. */
"use strict";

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
