/* A training step: where its time goes, and what a few GPUs do meanwhile. */
"use strict";

const communicationKinds = ["tensor", "context", "expert", "pipeline", "data"];

/* Each has its lane in a GPU's row: from and to a share of its height. */
const activities = [
    { key: "forward", name: "Forward", colour: "#56b4e9", lane: [0, 0.3] },
    { key: "backward", name: "Backward", colour: "#0072b2", lane: [0.3, 0.6] },
    { key: "pipeline", name: "Between stages", colour: "#e69f00", lane: [0.64, 0.8] },
    { key: "data", name: "Weights and gradients", colour: "#d55e00", lane: [0.84, 1] },
];

/** @param {number} count */
function showLarge(count) {
    return count.toLocaleString("en-GB", { notation: "compact", compactDisplay: "long", maximumSignificantDigits: 4 });
}

/** @param {number} bytes */
function showGibibytes(bytes) {
    return `${Number((bytes / 2 ** 30).toPrecision(3))} GiB`;
}

/** @param {Json} training */
function stepPartsPlot(training) {
    const own = [{ name: "Computing", value: training.computing_ns },
                 { name: "Pipeline bubble", value: training.bubble_ns, series: 7 },
                 { name: "Straggler", value: training.straggler_ns, series: 7 }];
    const exposed = communicationKinds.filter(kind => training.sent_bytes[kind] > 0)
        .map(kind => ({ name: `Exposed, ${kind}`, value: training.exposed_ns[kind], series: 1 }));
    return barPlot("Where a step's time goes", "Along its critical path; the parts add up to the step.",
                   { title: "Time", units: timeUnits, show: showTime },
                   [...own.filter(part => part.value > 0), ...exposed]);
}

/** @param {Json} training */
function stepTimelinePlot(training) {
    /** @type {Json[]} */
    const ranks = training.timeline;
    const axis = fitAxis("x", { title: "Time in the step", units: timeUnits, show: showTime },
                         [0, training.step_ns]);
    const values = ranks.flatMap((rank, row) => activities.flatMap(({ key, name, lane }) => {
        /** @type {number[]} */
        const times = rank.spans_ns[key];
        return times.flatMap((begin, at) => at % 2 ? [] : [{
            row, name, top: lane[0], bottom: lane[1], begin: axis.place(begin), end: axis.place(times[at + 1]),
            tip: `${name}: ${showTime(begin)} to ${showTime(times[at + 1])}`,
        }]);
    }));
    const shown = activities.filter(({ name }) => values.some(span => span.name === name));
    const caption = "One GPU of each stage shown. Where it neither goes forward nor back, it waits.";
    return figure("Timeline of a step", caption, vegaPicture({
        width: 1000, height: 46 * ranks.length,
        signals: [{ name: "names", value: ranks.map(({ stage, rank }) => `Stage ${stage}, rank ${rank}`) }],
        data: [{ name: "spans", values }],
        scales: [{ ...axis.scale, nice: false },
                 { name: "y", type: "band", domain: ranks.map((_, row) => row), range: "height", padding: 0.22 },
                 { name: "colour", type: "ordinal", domain: shown.map(({ name }) => name),
                   range: shown.map(({ colour }) => colour) }],
        axes: [axis.guide,
               { scale: "y", orient: "left", ticks: false, labelPadding: 6,
                 encode: { labels: { update: { text: { signal: "names[datum.value]" } } } } }],
        legends: [{ fill: "colour", orient: "bottom", direction: "horizontal", symbolType: "square" }],
        marks: [vegaMark("rect", "spans", {
            x: { scale: "x", field: "begin" },
            width: { signal: "max(scale('x', datum.end) - scale('x', datum.begin), 0.5)" },
            y: { signal: "scale('y', datum.row) + datum.top * bandwidth('y')" },
            y2: { signal: "scale('y', datum.row) + datum.bottom * bandwidth('y')" },
            fill: { scale: "colour", field: "name" }, tooltip: { field: "tip" },
        })],
    }));
}

/** @param {Json} part A run or a class. */
function trainingSection({ training, name }) {
    if (!isKnown(training?.step_ns))
        return null;
    return section(name ? `A training step of ${name}` : "A training step", [
        stepTimelinePlot(training),
        sideBySide([stepPartsPlot(training), titled("The job", columnTable([
            ["Model", "model"], ["Parameters", "parameters", showLarge], ["Split", "split.summary"],
            ["Sequences a step", "batch"], ["Tokens a sequence", "sequence"],
            ["Microbatches", "split.microbatches"], ["Chunks a stage", "split.interleave"],
            ["Sharding", "split.sharding"], ["Recomputation", "split.recompute"], ["GPU", "gpu.kind"],
            ["Memory needed", "gpu.needed_bytes", showGibibytes], ["Peak TFLOP/s", "gpu.peak_tflops"],
            [`Efficiency, ${training.gpu.calibrated ? "calibrated" : "as set"}`, "gpu.efficiency", showShare],
        ], [training]))]),
    ]);
}
