/* Lets Vega's modules find each other. */
"use strict";

/** @type {Record<string, any>} */
const vega = {};

/**
 * @param {string} name As in its file: "view" for vega-view.min.js.
 * @param {(exports: object, module: object, require: (name: string) => object) => void} define
 */
function defineVegaModule(name, define) {
    vega[name] = {};
    define(vega[name], {}, required =>
        vega[required.replace("vega-", "").replace("selections", "selection")]);
    if (name === "encode" || name.endsWith("transforms"))
        Object.assign(vega.dataflow.transforms, vega[name]);
}
