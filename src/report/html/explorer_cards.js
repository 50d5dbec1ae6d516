/* What is said beneath the picture about the place that the reader looks at. */
"use strict";

/** @typedef {{title: string, facts: string[], findings: Finding[], table: Child}} Card */

const CARD_ROWS = 80;

/**
 * @template Item
 * @param {string[]} heading A column is left out if its heading is empty.
 * @param {Item[]} items
 * @param {(item: Item) => Child[]} cellsOf
 * @param {(item: Item) => boolean} isChosen
 */
function cardTable(heading, items, cellsOf, isChosen = () => false) {
    /** @type {(tag: string, cells: Child[]) => HTMLElement[]} */
    const line = (tag, cells) => cells.filter((_, i) => heading[i]).map(cell => element(tag, {}, [cell]));
    return items.length === 0 ? null : element("div", { class: "table" }, [element("table", {}, [
        element("thead", {}, [element("tr", {}, line("th", heading))]),
        element("tbody", {}, firstRows(items, item => [element(
            "tr", isChosen(item) ? { "aria-current": "true" } : {}, line("td", cellsOf(item)))], CARD_ROWS)),
    ])]);
}

/**
 * The findings that name each device and port.
 * @param {Scene} scene
 */
function findingsByPart({ findings, directory }) {
    const pairs = findings.flatMap(finding =>
        [...finding.devices, ...finding.rows.flatMap(row => [row.from, row.to])]
            .flatMap(({ place }) => [...devicesAt(directory, place), place?.port])
            .map(part => ({ part, finding })));
    const groups = groupedBy(pairs, ({ part }) => part);
    /** @param {(Device | Port)[]} parts */
    return parts => [...new Set(parts.flatMap(part => groups.get(part) ?? []).map(pair => pair.finding))]
        .sort((a, b) => compareNames(a.number, b.number));
}

/** @typedef {{scene: Scene, go: Go, findingsOf: ReturnType<typeof findingsByPart>}} Guide */

/**
 * @param {Finding[]} findings
 * @param {Go} go
 */
function findingLinks(findings, go) {
    return element("span", {}, findings.map(finding => linkButton(findingBadge(finding), () => go({ finding }),
        { "aria-label": `Finding ${finding.number}`, title: briefNames(finding.message) })));
}

/**
 * @param {Guide} guide
 * @param {Device | Port} part
 */
function badgesOf({ findingsOf, go }, part) {
    return findingLinks(findingsOf([part]), go);
}

/**
 * @param {Guide} guide
 * @param {Port[]} ports
 * @param {Place} place
 */
function portsTable(guide, ports, { device, port: chosen }) {
    const key = Object.keys(guide.scene.drawing.measures)[0], unit = LINK_MEASURES[key]?.unit;
    /** @type {(port: Port, text: string) => Child} */
    const link = (port, text) =>
        linkButton(briefNames(text), () => guide.go({ device: port.device, port }), { title: portName(port) });
    /** @type {(port: Port) => boolean} */
    const isMeasured = ({ device: own, peer }) =>
        Boolean(unit && peer && (key !== "paths" || (own.isSwitch && peer.device.isSwitch)));
    return cardTable(
        ["Port", "Leads to", ports.some(port => port.rate) ? "Rate" : "", ports.some(isMeasured) ? "Outward" : "",
         guide.findingsOf(ports).length ? "Findings" : ""],
        ports, port => [
            link(port, device ? String(port.number) : portName(port)),
            port.peer ? element("span", {}, [link(port.peer, portName(port.peer)), port.remark && ` (${port.remark})`])
                      : port.remark || "no cable",
            port.peer && port.rate, isMeasured(port) ? showPlain(port.measure) + unit : "", badgesOf(guide, port),
        ], port => port === chosen);
}

/**
 * @param {Guide} guide
 * @param {Device} device
 * @param {Place} place
 * @returns {Card}
 */
function deviceCard(guide, device, place) {
    const cabled = device.ports.filter(port => port.peer).length;
    return {
        title: device.name, findings: guide.findingsOf([device]), table: portsTable(guide, device.ports, place),
        facts: [device.isSwitch ? `Switch with ${cabled} of ${showCount(device.ports.length, "port")} cabled` : "Host",
                ...device.guids.map((guid, i) => `${i ? "Port " : ""}GUID ${guid}`),
                device.lid ? `LID ${device.lid}` : ""],
    };
}

/**
 * @param {Guide} guide
 * @param {number} mark
 * @returns {Card}
 */
function groupCard(guide, mark) {
    const { directory, labels, drawing } = guide.scene;
    const switches = directory.devices.filter(device => device.isSwitch && device.mark === mark)
        .sort((a, b) => compareNames(a.name, b.name));
    /** @type {(device: Device, isSwitch: boolean) => string} */
    const count = ({ ports }, isSwitch) => String(ports.filter(port => port.peer?.device.isSwitch === isSwitch).length);
    return {
        title: labels[mark], facts: [showCount(numberColumn(drawing.marks.switches)[mark], "switch")], findings: [],
        table: cardTable(["Switch", "Hosts", "Cables to switches", guide.findingsOf(switches).length ? "Findings" : ""],
                         switches, device => [linkButton(briefNames(device.name), () => guide.go({ device })),
                                              count(device, false), count(device, true), badgesOf(guide, device)]),
    };
}

/**
 * @param {Guide} guide
 * @param {number} index
 * @returns {Card}
 */
function bundleCard(guide, index) {
    const { directory, labels, bundles, drawing } = guide.scene, { kind, from, to } = bundles[index];
    const isToHosts = kind === BUNDLE_KINDS.toHosts;
    const ports = directory.devices.filter(device => device.mark === from && device.isSwitch !== isToHosts)
        .flatMap(device => device.ports).filter(({ peer }) => peer?.device.isSwitch && peer.device.mark === to);
    const ways = readWays(drawing, bundles, { measure: Object.keys(drawing.measures)[0], statistic: "worst" });
    return { title: isToHosts ? `Hosts of ${labels[from]}` : `Cables between ${labels[from]} and ${labels[to]}`,
             facts: ports.length ? [showCount(ports.length, "cable")] : ways[2 * index].tip.split("\n"),
             findings: [], table: portsTable(guide, ports, {}) };
}

/**
 * @param {Guide} guide
 * @param {Finding} finding
 * @param {FindingRow | undefined} chosen
 * @returns {Card}
 */
function findingCard({ scene, go }, finding, chosen) {
    const hasCables = finding.rows.some(row => row.isCable);
    return {
        title: `Finding ${finding.number}`, facts: [],
        findings: scene.findings.filter(other => other.cause === finding),
        table: cardTable([hasCables ? "From" : "Where", hasCables ? "To" : "", finding.rows.some(row => row.note) ? "Note" : ""],
                         finding.rows, row => Object.values(rowCells(finding, row, go)), row => row === chosen),
    };
}

/**
 * @param {Guide} guide
 * @param {Place} place
 * @returns {Card | undefined}
 */
function cardOf(guide, place) {
    const { device, node, mark, bundle, finding, row } = place;
    if (device)
        return deviceCard(guide, device, place);
    if (node) {
        const hosts = devicesAt(guide.scene.directory, place);
        return { title: node, facts: [`Node with ${showCount(hosts.length, "adapter port")}`],
                 findings: guide.findingsOf(hosts), table: portsTable(guide, hosts.flatMap(host => host.ports), {}) };
    }
    if (mark !== undefined)
        return groupCard(guide, mark);
    return bundle !== undefined ? bundleCard(guide, bundle) : finding && findingCard(guide, finding, row);
}

/**
 * The node or group that a device is in.
 * @param {Guide} guide
 * @param {Device} device
 */
function parentLink({ scene, go }, { node, isSwitch, mark }) {
    if (node)
        return linkButton(`In node ${node}`, () => go({ node }));
    return isSwitch && numberColumn(scene.drawing.marks.switches)[mark] > 1
        ? linkButton(`In group ${scene.labels[mark]}`, () => go({ mark })) : null;
}

/**
 * @param {Guide} guide
 * @param {Place} place
 * @param {Child[]} buttons
 * @returns {Child[]} None for no place.
 */
function cardParts(guide, place, buttons) {
    const card = cardOf(guide, place);
    if (!card)
        return [];
    const [first, ...others] = new Set([...place.finding ? [place.finding] : [], ...card.findings]);
    return [
        element("header", {}, [element("h4", { tabindex: -1 }, [card.title]), element("span", {}, buttons)]),
        element("p", { class: "note" }, [card.facts.filter(Boolean).map(fact => `${fact}. `).join(""),
                                         place.device ? parentLink(guide, place.device) : null]),
        first ? findingSummary(first, guide.go) : null,
        others.length ? element("p", { class: "note" }, ["See also ", findingLinks(others, guide.go)]) : null,
        card.table,
    ];
}
