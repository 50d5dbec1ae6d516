/* Lets a finger or the arrow keys pick a mark, and ask what a mouse learns by hovering. */
"use strict";

/** @type {Record<string, Spot>} */
const ARROWS = { ArrowLeft: { x: -1, y: 0 }, ArrowRight: { x: 1, y: 0 },
                 ArrowUp: { x: 0, y: -1 }, ArrowDown: { x: 0, y: 1 } };
const FINGER_REACH = 22;

/**
 * The index of the least cost, or -1 if none is below the limit.
 * @param {number[]} costs
 */
function cheapest(costs, limit = Infinity) {
    return costs.reduce((best, cost, i) => cost < (costs[best] ?? limit) ? i : best, -1);
}

/**
 * @param {Element[]} marks
 * @param {MouseEvent} click
 * @param {number} reach In the screen's pixels.
 */
function markNear(marks, click, reach) {
    return cheapest(marks.map(mark => {
        const { left, right, top, bottom } = mark.getBoundingClientRect();
        return Math.hypot(Math.max(left - click.clientX, 0, click.clientX - right),
                          Math.max(top - click.clientY, 0, click.clientY - bottom));
    }), reach);
}

/**
 * The next spot in an arrow's direction, or the same one at the edge.
 * @param {Spot[]} spots
 * @param {number} from
 * @param {Spot} arrow
 */
function stepAmong(spots, from, arrow) {
    const next = cheapest(spots.map(spot => {
        const x = spot.x - spots[from].x, y = spot.y - spots[from].y, ahead = x * arrow.x + y * arrow.y;
        return ahead > 0.5 ? ahead + 3 * Math.abs(x * arrow.y - y * arrow.x) : Infinity;
    }));
    return next < 0 ? from : next;
}

/**
 * Shows beneath a plot the tooltip of the mark that is picked.
 * @param {HTMLElement} plot Once Vega has drawn in it.
 */
function addReadout(plot) {
    /** @type {(mark: Json) => string | undefined} */
    const tipOf = mark => mark.__data__?.tooltip;
    const marks = [...plot.querySelectorAll(".role-mark > *")].filter(tipOf);
    if (marks.length === 0)
        return;
    const readout = element("p", { class: "note readout", "aria-live": "polite" });
    let picked = -1;
    /** @param {number} index */
    const pick = index => {
        marks[picked]?.classList.remove("picked");
        marks[picked = index]?.classList.add("picked");
        readout.textContent = index < 0 ? "" : String(tipOf(marks[index])).replace(/\n/g, "; ");
    };
    fillElement(plot, { tabindex: 0, role: "group", "aria-label": "Plot. The arrow keys read its points." }, [readout]);
    plot.addEventListener("click", click => pick(markNear(marks, click, FINGER_REACH)));
    plot.addEventListener("keydown", press => {
        const arrow = ARROWS[press.key];
        if (!arrow)
            return;
        press.preventDefault();
        pick(Math.max(0, Math.min(marks.length - 1, picked + arrow.x + arrow.y)));
    });
}
