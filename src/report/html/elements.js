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
 * A copy between its title and its caption, so that it can be read away from the page.
 * @param {SVGSVGElement} svg
 * @param {string} title
 * @param {string} caption
 */
function captionedSvg(svg, title, caption) {
    const [width, height] = [Math.max(svg.width.baseVal.value, 480), svg.height.baseVal.value];
    /** @type {(text: string, letterWidth: number) => string[]} */
    const wrapped = (text, letterWidth) =>
        text.match(new RegExp(`\\S(.{0,${Math.floor(width / letterWidth)}}(?=\\s|$)|\\S*)`, "gu")) ?? [];
    const above = wrapped(title, 8.5), below = wrapped(caption, 6.2), top = 18 * above.length + 8;
    const whole = top + height + 16 * below.length + 8;
    return svgElement("svg", { width, height: whole, viewBox: `0 0 ${width} ${whole}`, "font-family": DRAWING_FONT }, [
        svgElement("rect", { width, height: whole, fill: "#fff" }),
        ...above.map((line, i) => svgElement("text", { x: 6, y: 18 * (i + 1), "font-size": 14, "font-weight": "bold" }, [line])),
        svgElement("g", { transform: `translate(0,${top})` }, [svg.cloneNode(true)]),
        ...below.map((line, i) => svgElement("text", { x: 6, y: top + height + 16 * (i + 1), "font-size": 12, fill: "#59636e" }, [line])),
    ]);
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
            saveSvg(captionedSvg(svg, title, caption), title);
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
