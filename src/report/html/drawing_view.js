/* A picture on the page, with the choices that redraw it. */
"use strict";

/**
 * @param {string} label
 * @param {string[][]} options Each a value and its text.
 * @param {(value: string) => void} choose
 */
function drawingChoice(label, options, choose) {
    const list = element("select", {},
                         options.map(([value, text]) => element("option", { value }, [text])));
    list.addEventListener("change", () => choose(/** @type {HTMLSelectElement} */ (list).value));
    return options.length > 1 ? element("label", {}, [`${label} `, list]) : null;
}

/** @typedef {{canvas: HTMLElement, choices: Child[], focus: (place: Place) => Promise<void>}} Picture */

/**
 * Faults, if there are any, are shown first, on links of one colour.
 * @param {Scene} scene
 * @param {Json[]} peers
 * @returns {Picture}
 */
function fabricPicture(scene, peers) {
    const measures = Object.keys(scene.drawing.measures);
    const colourings = [...markedFindings(scene).length ? [["", "faults"]] : [],
                        ...measures.map(key => [key, LINK_MEASURES[key].choice])];
    const colouring = { measure: colourings[0]?.[0], statistic: "worst" };
    const canvas = element("div", { class: "fabric", tabindex: 0, role: "group",
                                    "aria-label": "The fabric. The arrow keys choose a switch, and Enter opens it." });
    /** @type {Json} */
    let view = null;
    /** @type {Place} */
    let shown = {};
    /** @param {Place} place */
    const focus = place => {
        const rows = focusRows(scene, shown = place);
        return view.runAsync(null, () => Object.entries(rows).forEach(([name, values]) => view.data(name, values)))
            .then(() => centreWithin(canvas.querySelector(".fabric-focusRings > *"), canvas));
    };
    /** @param {Partial<Colouring>} change */
    const draw = change => {
        view?.finalize();
        view = new vega.View(vega.parse(drawingSpec(scene, Object.assign(colouring, change), peers)),
                             { renderer: "svg", container: canvas });
        statisticChoice?.toggleAttribute("hidden", !colouring.measure);
        focus(shown);
    };
    const hasMeans = measures.some(key => scene.drawing.measures[key].mean);
    const statistics = hasMeans ? [["worst", "the worst"], ["mean", "the mean"]] : [];
    const statisticChoice = drawingChoice("Of several cables, show", statistics, statistic => draw({ statistic }));
    draw({});
    return { canvas, focus,
             choices: [drawingChoice("Colour by", colourings, measure => draw({ measure })), statisticChoice] };
}
