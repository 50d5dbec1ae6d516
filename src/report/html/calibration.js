/* The report of a calibration. */
"use strict";

/** @type {Show} */
const showBusBandwidth = gbps => `${showPlain(gbps / 8)}\u00a0GB/s`;
/** @type {Show} */
const showError = error => `${error > 0 ? "+" : ""}${(100 * error).toFixed(1)}%`;

/** @type {Record<string, string>} */
const parameterRemarks = { "fitted": "fitted", "at-bound": "fitted, at its bound",
                           "undetermined": "the timings do not fix it", "given": "given, so not fitted" };

/** @param {Json} benchmark */
function benchmarkName(benchmark) {
    return `${benchmark.collective} on ${showCount(benchmark.nodes, "node")} of ` +
           showCount(benchmark.gpus_per_node, "GPU");
}

/** @param {Json} benchmark */
function benchmarkSection(benchmark) {
    /** @type {Json[]} */
    const points = [...benchmark.points].sort((a, b) => a.bytes - b.bytes);
    /** @type {(name: string, field: string) => PlotSeries} */
    const series = (name, field) => ({ name, points: points.map(at => ({ x: at.bytes, y: at[field] })) });
    const x = { title: "Size", show: showSize, isBinary: true };
    const inferred = benchmark.inferred ? ` Inferred: ${benchmark.inferred}.` : "";
    return section(benchmarkName(benchmark), [
        note(`From ${benchmark.source}. ${benchmark.fitted ? "Fitted" : "Not fitted"}; the median error is ` +
             `${showShare(benchmark.median_error)}.${inferred}`),
        sideBySide([
            linePlot({ title: "Time against size", x,
                       caption: "Uncalibrated is the same scenario without the fitted parameters.",
                       y: { title: "Time", units: timeUnits, show: showTime, isLog: true },
                       series: [series("measured", "measured_ns"), series("predicted", "predicted_ns"),
                                series("uncalibrated", "default_ns")] }),
            linePlot({ title: "Bus bandwidth against size", x,
                       caption: "As nccl-tests defines it.",
                       y: { title: "Bus bandwidth", units: [{ name: "GB/s", size: 8 }], show: showBusBandwidth },
                       series: [series("measured", "measured_bus_bandwidth_gbps"),
                                series("predicted", "predicted_bus_bandwidth_gbps")] }),
        ]),
        element("details", {}, [
            element("summary", { class: "note" }, [`All ${showCount(points.length, "timing")}`]),
            rowTable([["Size", "bytes", showSize], ["Measured", "measured_ns", showTime],
                      ["Predicted", "predicted_ns", showTime], ["Error", "error", showError],
                      ["Simulated as", "method"]], points),
        ]),
    ]);
}

/**
 * @param {Json} calibration
 * @returns {Layout}
 */
function calibrationLayout(calibration) {
    return {
        title: `Calibration of ${shortName(calibration.scenario.fabric)}`,
        parts: [
            ...calibration.benchmarks.map(benchmarkSection),
            section("Parameters", [rowTable([
                ["Key", "key"], ["Default", "default"], ["Value", "value"],
                ["Status", "status", status => parameterRemarks[status]], ["Meaning", "meaning"],
            ], calibration.parameters)]),
        ],
    };
}
