/* The picture of a fabric. */
"use strict";

/**
 * @param {Json} result A run, a check or a topo; for a sweep or a comparison, one of its runs.
 * @returns {HTMLElement | null} A figure(), or null if the result has no `drawing`.
 */
function fabricFigure(result) {
    return result.drawing ? figure("The fabric", "", svgElement("svg")) : null;
}
