/* The parts that a page is made of. Text enters only as text nodes and attribute values, so a
 * name never becomes markup. The scripts of this folder share one scope. */
"use strict";

/** @typedef {any} Json A part of a result; docs/results.md defines the fields. */
/** @typedef {Node | string | null} Child */

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function fillElement(made, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        made.setAttribute(name, String(value));
    for (const child of children)
        if (child !== null)
            made.append(child);
    return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function element(tag, attributes = {}, children = []) {
    return fillElement(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function svgElement(tag, attributes = {}, children = []) {
    return fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes,
                       children);
}

/**
 * @param {Element} svg
 * @param {string} title
 */
function saveSvg(svg, title) {
    const text = new XMLSerializer().serializeToString(svg);
    element("a", {
        href: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`,
        download: `${title.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.svg`,
    }).click();
}

/**
 * A picture with its caption, and a button that saves the first SVG that it then holds. The saved
 * file has none of the page's style, so an SVG carries its own in attributes.
 * @param {string} title
 * @param {string} caption
 * @param {Element} picture
 */
function figure(title, caption, picture) {
    const button = element("button", { type: "button" }, ["Save as SVG"]);
    const made = element("figure", {}, [
        element("header", {}, [element("h3", {}, [title]), button]),
        picture,
        element("figcaption", {}, [caption]),
    ]);
    button.addEventListener("click", () => {
        const svg = made.querySelector("svg");
        if (svg)
            saveSvg(svg, title);
    });
    return made;
}

/**
 * Null if it would be empty.
 * @param {string} title
 * @param {Child[]} children
 */
function section(title, children) {
    if (children.every(child => child === null))
        return null;
    return element("section", {}, [element("h2", {}, [title]), ...children]);
}
