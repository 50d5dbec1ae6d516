/* What is wrong with a fabric, as a table with a row to a cable. */
"use strict";

/** @typedef {{name: string, text: string, place: Place | null}} RowEnd `text` has the port too. */
/** @typedef {{from: RowEnd, to: RowEnd, note: string, isCable: boolean}} FindingRow */
/**
 * @typedef {object} Finding
 * @property {string} number "3" for the third cause, and "3.1" for the first of its effects.
 * @property {Finding | null} cause
 * @property {string} severity
 * @property {string} code
 * @property {string} message
 * @property {string} action
 * @property {number} cost In links.
 * @property {RowEnd[]} devices
 * @property {FindingRow[]} rows Its cables, or its devices if it has none.
 */
/** @typedef {(place: Place) => void} Go */

const SEVERITIES = ["error", "warning", "note"];
const ROWS_AT_FIRST = 4, EFFECTS_AT_FIRST = 2, ROWS_A_PAGE = 1000;

/**
 * @param {Directory} directory
 * @param {string | null} name
 * @param {number | null} port
 * @returns {RowEnd}
 */
function rowEnd(directory, name, port = null) {
    const text = name && port ? `${name}[${port}]` : name ?? "";
    return { name: name ?? "", text, place: placeNamed(directory, text) };
}

/**
 * A device or node, or a port with the far end of its cable.
 * @param {Directory} directory
 * @param {string} name
 * @returns {FindingRow}
 */
function namedRow(directory, name) {
    const from = rowEnd(directory, name), peer = from.place?.port?.peer;
    return { from, to: rowEnd(directory, peer?.device.name ?? null, peer?.number), note: "", isCable: Boolean(peer) };
}

/**
 * @param {Json} warning
 * @param {Directory} directory
 * @returns {FindingRow[]}
 */
function readRows({ cables, ports, devices }, directory) {
    if (cables?.length) {
        return cables.map((/** @type {Json} */ cable) => ({
            from: rowEnd(directory, cable.from, cable.from_port), to: rowEnd(directory, cable.to, cable.to_port),
            note: cable.note ?? "", isCable: true,
        }));
    }
    const rows = [...devices ?? [], ...ports ?? []].map(name => namedRow(directory, name));
    return distinct(rows, ({ from, to }) => [from.text, to.text].sort().join("\n"));
}

/**
 * Each cause, and after it all that follows from it. A warning with a `label` takes no number.
 * @param {Json[]} warnings
 * @param {Directory} directory
 * @param {Finding | null} cause
 * @returns {Finding[]}
 */
function readFindings(warnings, directory, cause = null) {
    let count = 0;
    return warnings.flatMap(warning => {
        const finding = {
            number: warning.label ?? `${cause ? `${cause.number}.` : ""}${++count}`, cause, code: warning.code,
            severity: SEVERITIES.includes(warning.severity) ? warning.severity : "warning",
            message: warning.message, action: warning.action ?? "", cost: warning.cost_links ?? 0,
            devices: (warning.devices ?? []).map((/** @type {string} */ name) => rowEnd(directory, name)),
            rows: readRows(warning, directory),
        };
        return [finding, ...readFindings(warning.effects ?? [], directory, finding)];
    });
}

/**
 * A button that reads as a link.
 * @param {Child} label
 * @param {() => void} act
 * @param {Record<string, string>} attributes
 */
function linkButton(label, act, attributes = {}) {
    const button = element("button", { type: "button", class: "link", ...attributes }, [label]);
    button.addEventListener("click", act);
    return button;
}

/** @param {Finding} finding */
function findingBadge({ number, severity }) {
    return element("span", { class: `badge ${severity}` }, [number]);
}

/**
 * @param {Finding} finding
 * @param {Go} go
 */
function findingSummary(finding, go) {
    const cost = finding.cost >= 0.05 ? `, costs ${showCount(Number(finding.cost.toFixed(1)), "link")}` : "";
    const kind = finding.cause ? `follows from ${finding.cause.number}` : finding.severity + cost;
    const message = briefNames(finding.message);
    return element("div", { class: finding.cause ? "summary effect" : "summary" }, [
        findingBadge(finding),
        element("div", {}, [
            finding.rows.length ? linkButton(message, () => go({ finding })) : message,
            note(`${finding.code}: ${kind}. ${briefNames(finding.action)}`),
        ]),
    ]);
}

/**
 * @param {Finding} finding
 * @param {FindingRow} row
 * @param {Go} go
 */
function rowCells(finding, row, go) {
    const [from, to] = [row.from, row.to].map(end => end.text
        ? linkButton(briefNames(end.text), () => go({ ...end.place, finding, row }), { title: end.text }) : "");
    return { from, to, note: briefNames(row.note) };
}

/**
 * The first of some rows, and one that brings more.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement[]} rowsOf
 * @param {number} count
 * @returns {HTMLElement[]}
 */
function firstRows(items, rowsOf, count, whose = "") {
    if (items.length <= count + 1)
        return items.flatMap(rowsOf);
    const rest = items.slice(count), next = rest.length > ROWS_A_PAGE + 1 ? `${ROWS_A_PAGE} of ` : "";
    const more = element("tr", { class: "more" }, [element("td", { colspan: 9 }, [
        linkButton(`Show ${next}${showPlain(rest.length)} more${whose}`, () => {
            const rows = firstRows(rest, rowsOf, ROWS_A_PAGE, whose);
            more.replaceWith(...rows);
            rows[0].querySelector("button")?.focus({ preventScroll: true });
        })])]);
    return [...items.slice(0, count).flatMap(rowsOf), more];
}

/** @typedef {{finding: Finding, row: FindingRow | null}} Entry */
/** @type {[string, (entry: Entry) => string | number][]} */
const findingColumns = [
    ["Rank", ({ finding }) => finding.number], ["Kind", ({ finding }) => finding.code],
    ["Cost, links", ({ finding }) => -finding.cost], ["From", ({ row }) => briefNames(row?.from.text ?? "")],
    ["To", ({ row }) => briefNames(row?.to.text ?? "")], ["Note", ({ row }) => row?.note ?? ""],
];

/**
 * @param {Entry} entry
 * @param {Go} go
 */
function entryRow({ finding, row }, go) {
    const { from, to, note } = row ? rowCells(finding, row, go) : { from: "", to: "", note: finding.message };
    return element("tr", { class: "cable" },
                   [findingBadge(finding), finding.code, finding.cost ? showPlain(finding.cost) : "", from, to, note]
                       .map(cell => element("td", {}, [cell])));
}

/**
 * In their own order, with each finding's words above its rows.
 * @param {Finding[]} findings
 * @param {Go} go
 */
function rankedBodies(findings, go) {
    const effects = groupedBy(findings, finding => finding.cause);
    /** @type {(finding: Finding) => HTMLElement[]} */
    const rowsOf = finding => [
        element("tr", {}, [element("td", { colspan: findingColumns.length }, [findingSummary(finding, go)])]),
        ...firstRows(finding.rows, row => [entryRow({ finding, row }, go)], ROWS_AT_FIRST),
        ...firstRows(effects.get(finding) ?? [], rowsOf, EFFECTS_AT_FIRST, ` that follow from ${finding.number}`),
    ];
    return (effects.get(null) ?? []).map(cause => element("tbody", { class: "ranked" }, rowsOf(cause)));
}

/**
 * @param {Finding[]} findings
 * @param {{column: number, sign: number}} order
 * @param {Go} go
 */
function sortedBody(findings, { column, sign }, go) {
    const entries = findings.flatMap(finding => (finding.rows.length ? finding.rows : [null]).map(row =>
        ({ finding, row, key: findingColumns[column][1]({ finding, row }) })));
    entries.sort(({ key: a }, { key: b }) => Number(a === "") - Number(b === "") ||
        sign * (typeof a === "number" ? a - Number(b) : compareNames(a, String(b))));
    return element("tbody", {}, firstRows(entries, entry => [entryRow(entry, go)], ROWS_A_PAGE));
}

/**
 * @param {Finding[]} findings
 * @param {Go} go
 */
function findingsTable(findings, go) {
    if (findings.length === 0)
        return null;
    let order = { column: 0, sign: 1 };
    const headings = findingColumns.map(([label], column) => element("th", {}, [linkButton(label, () => {
        order = { column, sign: column === order.column ? -order.sign : 1 };
        fill();
    })]));
    const table = element("table", {}, [element("thead", {}, [element("tr", {}, headings)])]);
    const fill = () => {
        headings.forEach((heading, column) => heading.setAttribute(
            "aria-sort", column !== order.column ? "none" : order.sign > 0 ? "ascending" : "descending"));
        table.querySelectorAll("tbody").forEach(body => body.remove());
        table.append(...order.column === 0 && order.sign > 0 ? rankedBodies(findings, go)
                                                             : [sortedBody(findings, order, go)]);
    };
    fill();
    return element("div", { class: "table findings" }, [table]);
}
