/* Slowdown by size, and the queues behind it. */
"use strict";

/** @type {Field[]} */
const congestionFields = [
    ["Pauses", "pauses"], ["Paused for", "paused_ns", showTime], ["ECN marks", "marks"], ["Trims", "trims"],
    ["Drops", "drops"],
];

/**
 * @param {string} title
 * @param {{name: string, run: Json, percentile: string}[]} curves
 */
function slowdownPlot(title, curves) {
    return linePlot({
        title,
        caption: "A message's time over its time alone on the idle fabric. A point is a bin of sizes; " +
                 "it is hollow if that has fewer than 100 messages.",
        x: { title: "Message size", show: showSize, isBinary: true },
        y: { title: "Slowdown", show: showFactor, isLog: true },
        rules: [{ name: "As if alone", axis: "y", value: 1, isDotted: true }],
        series: curves.map(({ name, run, percentile }) => ({ name, points: (run.message_slowdown?.by_size || [])
            .map((/** @type {Json} */ bin) => ({ x: bin.mean_bytes, y: bin[percentile], isHollow: bin.messages < 100 })) })),
    });
}

/**
 * One run's percentiles share a plot; several runs share a plot for each percentile.
 * @param {NamedRun[]} runs
 */
function slowdownPlots(runs) {
    const percentiles = [["Median", "p50"], ["p95", "p95"], ["p99", "p99"]];
    if (runs.length === 1)
        return [slowdownPlot("Slowdown by size", percentiles.map(([name, percentile]) => ({ ...runs[0], name, percentile })))];
    return percentiles.map(([name, percentile]) =>
        slowdownPlot(`${name} slowdown by size`, runs.map(one => ({ ...one, percentile }))));
}

/**
 * @param {{name: string, queue: Json}[]} queues
 * @param {string} remark
 */
function queuePlot(queues, remark) {
    return linePlot({
        title: "Queue depth over time",
        caption: `Bytes that wait in a switch for one port, sampled at equal steps.${remark}`,
        x: { title: "Simulated time", units: timeUnits, show: showTime },
        y: { title: "Queue", units: sizeUnits, show: showSize },
        series: queues.map(({ name, queue }) => ({ name, points: (queue ? [0, ...queue.bytes] : [])
            .map((y, step) => ({ x: step * queue.step_ns, y })) })),
        curve: "linear",
    });
}

/**
 * @param {Json} run
 * @param {NamedRun[]} parts
 */
function messagesSection(run, parts) {
    const queues = (run.queues || []).map((/** @type {Json} */ queue) => ({ name: queue.ports.join(" → "), queue }));
    const ports = run.congested_ports;
    return section(run.message_slowdown ? "Slowdown and queues" : "Queues", [
        sideBySide([...slowdownPlots(parts), queuePlot(queues, queues.length === 1 ? ` At ${queues[0].name}.` : "")]),
        titled("Slowdown, by size", rowTable([
            ["Sizes up to", "up_to_bytes", showSize], ["Messages", "messages"], ["Unfinished", "unfinished"],
            ["Median", "p50", showFactor], ["p95", "p95", showFactor], ["p99", "p99", showFactor],
        ], run.message_slowdown?.by_size)),
        titled("Pauses, marks, trims and drops", rowTable([["From", "ports.0"], ["To", "ports.1"], ...congestionFields],
            ports.length ? [{ ...run.ethernet, ports: ["All ports", ""] }, ...ports] : [])),
    ]);
}

/** @param {NamedRun[]} runs */
function studyMessagesSection(runs) {
    const queues = runs.map(({ name, run }) => ({ name, queue: run.queues?.[0] }));
    return section(runs.some(({ run }) => run.message_slowdown) ? "Slowdown and queues" : "Queues", [
        sideBySide([...slowdownPlots(runs), queuePlot(queues, " Each run's deepest, or the first that run.queues names.")]),
        titled("Pauses, marks, trims and drops", rowTable([["Run", "name"], ...congestionFields],
            runs.filter(({ run }) => run.ethernet).map(({ name, run }) => ({ ...run.ethernet, name })))),
    ]);
}
