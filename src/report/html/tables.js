/* Tables. A field that no object has is left out, and so is a table without fields. */
"use strict";

/** @typedef {[label: string, path: string, show?: Show]} Field */

const mostTableRows = 300;

/**
 * @param {Field[]} fields
 * @param {Json[]} objects
 */
function knownFields(fields, objects) {
    return fields.filter(([, path]) => objects.some(object => isKnown(valueAt(object, path))));
}

/**
 * @param {Field} field
 * @param {Json} object
 */
function showField([, path, show = showPlain], object) {
    const value = valueAt(object, path);
    return isKnown(value) ? show(value) : "–";
}

/** @param {string} text */
function note(text) {
    return element("p", { class: "note" }, [text]);
}

/**
 * @param {string[] | null} heading
 * @param {string[][]} rows
 * @param {(column: number) => boolean} isText
 */
function tableOfCells(heading, rows, isText) {
    /** @type {(tag: string, cells: string[]) => HTMLElement} */
    const line = (tag, cells) => element("tr", {}, cells.map((cell, column) =>
        element(tag, isText(column) ? {} : { class: "number" }, [cell])));
    return element("div", { class: "table" }, [
        element("table", {}, [
            heading && element("thead", {}, [line("th", heading)]),
            element("tbody", {}, rows.slice(0, mostTableRows).map(row => line("td", row))),
        ]),
        rows.length > mostTableRows ? note(`The first ${mostTableRows} rows.`) : null,
    ]);
}

/**
 * A row for each object.
 * @param {Field[]} fields
 * @param {Json[] | undefined} objects
 */
function rowTable(fields, objects = []) {
    const known = knownFields(fields, objects);
    if (known.length === 0)
        return null;
    return tableOfCells(known.map(([label]) => label),
                        objects.map(object => known.map(field => showField(field, object))),
                        column => objects.some(object =>
                            typeof valueAt(object, known[column][1]) === "string"));
}

/**
 * A column for each object.
 * @param {Field[]} fields
 * @param {Json[]} objects
 * @param {string[] | null} names
 */
function columnTable(fields, objects, names = null) {
    const rows = knownFields(fields, objects).map(field =>
        [field[0], ...objects.map(object => showField(field, object))]);
    return rows.length ? tableOfCells(names && ["", ...names], rows, column => column === 0) : null;
}

/**
 * @param {string} title
 * @param {Child} content
 */
function titled(title, content) {
    return content && element("div", { class: "titled" }, [element("h3", {}, [title]), content]);
}

/** @param {Child[]} children */
function sideBySide(children) {
    return children.some(Boolean) ? element("div", { class: "pair" }, children) : null;
}

/**
 * @param {Json} value
 * @param {string} key
 * @returns {string[][]}
 */
function flatSettings(value, key = "") {
    if (value === null || typeof value !== "object" || Array.isArray(value))
        return [[key, String(value)]];
    return Object.entries(value).flatMap(([name, member]) =>
        flatSettings(member, key ? `${key}.${name}` : name));
}

/** @param {Json} result */
function settingsSection(result) {
    const rows = flatSettings(result.scenario || {})
        .filter(([key, text]) => text !== "" && !result.idle_keys.includes(key.replace(/^classes\.[^.]+\./, "")))
        .map(([key, text]) => [key, result.varied?.[key] ? "varied" : text]);
    return section("Settings", [element("details", {}, [
        element("summary", { class: "note" }, [`All ${showCount(rows.length, "setting")}`]),
        element("dl", { class: "settings" }, rows.map(([key, text]) =>
            element("div", {}, [element("dt", {}, [key]), element("dd", {}, [text])]))),
    ])]);
}
