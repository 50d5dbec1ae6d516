/* Lets Vega's modules find each other. */
"use strict";

/** @type {Record<string, any>} */
const vegaModules = {};

/* What the page uses of Vega's own bundle. */
const vega = {
    get parse() { return vegaModules.parser.parse; },
    get View() { return vegaModules.view.View; },
};

/**
 * @param {string} name As in its file: "view" for vega-view.min.js.
 * @param {(exports: object, module: object, require: (name: string) => object) => void} define
 */
function defineVegaModule(name, define) {
    vegaModules[name] = {};
    define(vegaModules[name], {}, required =>
        vegaModules[required.replace("vega-", "").replace("selections", "selection")]);
    if (name === "encode" || name.endsWith("transforms"))
        Object.assign(vegaModules.dataflow.transforms, vegaModules[name]);
}
