/* A drawing's devices, ports and nodes, and how they are found by name. */
"use strict";

/**
 * @typedef {object} Device A switch, or one port of an adapter.
 * @property {string} name
 * @property {boolean} isSwitch
 * @property {number} mark Its own in the picture, or its switch's.
 * @property {string} node Empty for a switch, and for a host that is a whole node.
 * @property {string[]} guids Its own, then any other that its port has.
 * @property {number} lid
 * @property {Port[]} ports
 */
/**
 * @typedef {object} Port
 * @property {Device} device
 * @property {number} number
 * @property {Port | null} peer
 * @property {string} rate
 * @property {string} remark
 * @property {number | undefined} measure The drawing's first, of the link that leaves it.
 */
/** @typedef {{devices: Device[], byName: Map<string, Device>, nodes: Map<string, Device[]>}} Directory */
/**
 * @typedef {object} Place What the reader looks at. The first of these that it has decides its card.
 * @property {Device} [device]
 * @property {string} [node]
 * @property {number} [mark]
 * @property {number} [bundle]
 * @property {Finding} [finding]
 * @property {Port} [port] Of the device.
 * @property {FindingRow} [row] Of the finding.
 */

/**
 * @param {Json} stored
 * @returns {Device[]}
 */
function readDevices(stored) {
    const [marks, nodes, lids] = [stored.marks, stored.nodes, stored.lids].map(numberColumn);
    const guidColumns = [stored.guids, stored.port_guids].map(column => column?.split(" ") ?? []);
    return stored.names.map((/** @type {string} */ name, /** @type {number} */ i) => ({
        name, isSwitch: i < marks.length, mark: marks[i], lid: lids[i], ports: [],
        node: stored.node_names[nodes[i - marks.length]] ?? "",
        guids: guidColumns.map(column => column[i]).filter(guid => guid && guid !== "0")
            .map(guid => `0x${guid.padStart(16, "0")}`),
    }));
}

/**
 * @param {Json} stored
 * @param {Device[]} devices
 */
function addPorts(stored, devices) {
    const [counts, peers, rates, measures, hostNumbers] =
        ["ports", "peers", "rates", "measure", "port_numbers"].map(key => numberColumn(stored[key]));
    const failed = new Set(numberColumn(stored.failed)), firstHost = devices.length - hostNumbers.length;
    /** @type {Port[]} */
    const ports = [];
    devices.forEach((device, i) => {
        for (let local = 0; local < counts[i]; local++) {
            const at = ports.length;
            ports.push({ device, number: hostNumbers[i - firstHost] ?? local + 1, peer: null,
                         rate: stored.rate_names[rates[at] ?? 0], measure: measures[at],
                         remark: failed.has(at) ? "failed" : stored.remarks?.[at] ?? "" });
            device.ports.push(ports[at]);
        }
    });
    ports.forEach((port, at) => { port.peer = ports[peers[at]] ?? null; });
}

/**
 * Empty for a drawing that has none.
 * @param {Json} drawing
 * @returns {Directory}
 */
function readDirectory({ directory: stored }) {
    const devices = stored ? readDevices(stored) : [];
    if (stored)
        addPorts(stored, devices);
    for (const host of devices.filter(device => !device.isSwitch))
        host.mark = host.ports[0].peer?.device.mark ?? 0;
    return { devices, byName: new Map(devices.map(device => [device.name, device])),
             nodes: groupedBy(devices.filter(device => device.node), device => device.node) };
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
function groupedBy(items, keyOf) {
    /** @type {Map<Key, Item[]>} */
    const groups = new Map();
    for (const item of items)
        groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
    return groups;
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 */
function distinct(rows, keyOf) {
    return [...groupedBy(rows, keyOf).values()].map(([first]) => first);
}

/* So that leaf9 comes before leaf10. */
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Without what a switch's firmware puts around each name: "MF0;leaf1:MQM8700/U1" is "leaf1". A
 * director's chips keep their slots.
 * @param {string} text
 */
function briefNames(text) {
    return text.replace(/MF0;([^:;\s]+):\w+(?:\/U1\b|(?=\/))/g, "$1");
}

/** @param {Port} port */
function portName(port) {
    return `${port.device.name}[${port.number}]`;
}

/**
 * The port, device or node with exactly this name.
 * @param {Directory} directory
 * @param {string} name
 * @returns {Place | null}
 */
function placeNamed({ byName, nodes }, name) {
    if (byName.has(name))
        return { device: byName.get(name) };
    if (nodes.has(name))
        return { node: name };
    const [, owner, number] = /^(.*)\[(\d+)\]$/.exec(name) ?? [], device = byName.get(owner);
    return device ? { device, port: device.ports.find(port => port.number === Number(number)) } : null;
}

/**
 * @param {Directory} directory
 * @param {Place | null} place
 */
function devicesAt(directory, place) {
    return place?.device ? [place.device] : directory.nodes.get(place?.node ?? "") ?? [];
}

/**
 * What a reader may mean by part of a name or GUID, perhaps with a port after it. Whole names come
 * first, then switches, nodes and hosts.
 * @param {Directory} directory
 * @param {string} typed
 * @returns {{name: string, kind: string, place: Place}[]}
 */
function searchDirectory({ devices, nodes }, typed) {
    const whole = typed.trim().toLowerCase(), [, text, number] = /^(.*?)(?:\[(\d+)\])?$/s.exec(whole) ?? [];
    const hex = text.replace(/^(0x|[sh]-)|:/g, ""), isGuid = /^[0-9a-f]{4,16}$/.test(hex);
    /** @type {(name: string) => boolean} */
    const isNamed = name => name.toLowerCase().includes(text);
    /** @type {(name: string) => number} */
    const isExact = name => Number([name, briefNames(name)].some(
        form => [text, whole].includes(form.toLowerCase())));
    const found = devices
        .filter(device => isNamed(device.name) || (isGuid && device.guids.some(guid => guid.includes(hex))))
        .map(device => ({
            name: device.name, kind: device.isSwitch ? "switch" : "host",
            place: { device, port: device.ports.find(port => port.number === Number(number)) },
        }));
    const foundNodes = [...nodes.keys()].filter(isNamed).map(node => ({ name: node, kind: "node", place: { node } }));
    return [...found.filter(({ kind }) => kind === "switch"), ...foundNodes,
            ...found.filter(({ kind }) => kind === "host")]
        .map(match => ({ ...match, exact: isExact(match.name) })).sort((a, b) => b.exact - a.exact);
}
