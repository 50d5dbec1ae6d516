/* The report of a sweep or a comparison. */
"use strict";

/**
 * @typedef {{name: string, rows: Json[], fabric: string, settings: Json, deadlock: Json,
 *            saturation_load: number | null, bound_load: number | null, full_load?: number}} Curve
 * @typedef {Quantity & {column: string, interval?: string}} Measure
 */

/**
 * What a row of the summary may hold, the most telling first.
 * @param {Json[]} rows
 * @returns {Measure[]}
 */
function measuresOf(rows) {
    const time = { units: timeUnits, show: showTime };
    const rate = { units: rateUnits, show: showRate };
    const isFinite = rows.some(row => isKnown(row.completion_ns));
    const jobs = Object.keys(rows[0] || {}).filter(key => key.endsWith(".time_ns"))
        .map(key => key.slice(0, -".time_ns".length));
    return [
        ...rows.some(row => isKnown(row.step_ns)) ? [
            { title: "Step time", column: "step_ns", ...time },
            { title: "Utilization (MFU)", column: "mfu", units: [{ name: "%", size: 0.01 }], show: showShare },
            { title: "Exposed communication", column: "exposed_ns", ...time },
        ] : [{ title: "Completion time", column: "completion_ns", ...time }],
        { title: "Bus bandwidth", column: "bus_bandwidth_gbps", ...rate,
          units: [{ name: "GB/s", size: 8 }], show: showBandwidth },
        ...jobs.map(job => ({ title: `Slowdown of ${job}`, column: `${job}.slowdown`, show: showFactor })),
        { title: "p99 slowdown", column: "message_slowdown_p99", show: showFactor },
        ...isFinite ? [] : [
            { title: "Saturation load", column: "saturation_load", units: loadUnits, show: showShare },
            { title: "Mean latency", column: "latency_mean_ns", interval: "latency_ci95_ns", ...time },
            { title: "p99 latency", column: "latency_p99_ns", ...time },
            { title: "Throughput", column: "throughput_gbps", ...rate },
        ],
    ].filter(measure => rows.some(row => isKnown(row[measure.column])));
}

/**
 * Names a curve by what sets it apart from the others.
 * @param {Json} study
 * @param {Json} curve
 * @param {string} [apartFrom] A key to leave out.
 */
function curveName(study, curve, apartFrom) {
    const keys = Object.keys(curve.settings)
        .filter(key => key !== apartFrom && study.varied?.[key]?.length !== 1);
    /* A word such as "ring" speaks for itself; a number or "false" does not. */
    const settings = keys.map(key => /^(?!(true|false|on|off|auto|none)$)[a-z][\w-]+$/.test(curve.settings[key])
        ? curve.settings[key] : `${key}=${curve.settings[key]}`).join(", ");
    const isOneFabric = study.curves.every((/** @type {Json} */ one) => one.fabric === curve.fabric);
    return isOneFabric && settings ? settings : `${curve.fabric} ${settings}`.trim();
}

/**
 * @param {Json} study
 * @returns {Curve[]}
 */
function curvesOf(study) {
    let end = 0;
    return study.curves.map((/** @type {Json} */ curve) => {
        end += curve.points;
        return { ...curve, rows: study.summary.slice(end - curve.points, end) };
    }).filter((/** @type {Curve} */ curve) => curve.rows.length > 0)
        .map((/** @type {Curve} */ curve) => ({ ...curve, name: curveName(study, curve) }));
}

/**
 * The last varied key whose values are amounts, such as 4KiB, and so can lie along an axis.
 * @param {Json} study
 */
function amountKey(study) {
    return Object.keys(study.varied || {}).filter(key => study.varied[key].length > 1 &&
        key !== "run.seed" && study.varied[key].every((/** @type {Json} */ value) =>
        /^[\d.e+-]+ ?[a-z/%]*$/i.test(String(value)) && /\d/.test(String(value)))).pop();
}

/**
 * A size, time or rate, in a unit that is the same for all of its kind.
 * @param {Json} value
 */
function amountOf(value) {
    const [, number, unit] = /^([\d.]+(?:e[+-]?\d+)?) ?(.*)$/i.exec(String(value)) || ["", "0", ""];
    const power = /^[pnum]s$/i.test(unit) ? "pnum".indexOf(unit[0].toLowerCase()) - 4
        : unit ? "kmgt".indexOf(unit[0].toLowerCase()) + 1 : 0;
    return Number(number) * (/^.i/i.test(unit) ? 1024 : 1000) ** power * (/B(\/s|ps)$/.test(unit) ? 8 : 1);
}

/**
 * Joins curves of one point each into curves along a key.
 * @param {Json} study
 * @param {Curve[]} curves
 * @param {string} key
 */
function joinAlong(study, curves, key) {
    /** @type {Map<string, Curve>} */
    const joined = new Map();
    for (const curve of curves) {
        const name = curveName(study, curve, key);
        joined.set(name, { ...curve, name, rows: [...joined.get(name)?.rows || [], ...curve.rows] });
    }
    return [...joined.values()];
}

/**
 * @param {Curve[]} curves
 * @param {string} xColumn
 * @param {{column: string, interval?: string}} measure
 * @param {(value: any) => any} toX
 * @returns {PlotSeries[]}
 */
function seriesOf(curves, xColumn, { column, interval = "" }, toX = value => value) {
    return curves.map(({ name, rows }) => ({ name, points: rows.map(row => ({
        x: toX(row[xColumn]), y: row.deadlocked ? null : row[column], ci95: row[interval],
        isHollow: row.saturated,
    })).sort((a, b) => typeof a.x === "number" ? a.x - b.x : 0) }));
}

/** @param {Curve[]} curves */
function loadPlots(curves) {
    const rows = curves.flatMap(curve => curve.rows);
    const x = { title: "Offered load", units: loadUnits, show: showShare };
    const column = rows.every(row => "traffic.load" in row) ? "traffic.load" : "offered_load";
    if (rows.some(row => isKnown(row.completion_ns)))
        return measuresOf(rows).map(measure => keyPlot(curves, column, x, measure));
    /** @type {(axis: "x" | "y") => PlotRule[]} */
    const bounds = axis => curves.map(({ bound_load }, series) =>
        ({ name: "Analytic bound", axis, series, value: Number(bound_load) > 1 ? null : bound_load, isDotted: true }));
    return [
        linePlot({
            title: "Latency against load", x,
            caption: "Bars: 95% intervals. Vertical lines: saturation (dashed) and the analytic bound (dotted).",
            y: { title: "Mean latency", units: timeUnits, show: showTime, isLog: true },
            series: seriesOf(curves, column, { column: "latency_mean_ns", interval: "latency_ci95_ns" }),
            rules: [...bounds("x"), ...curves.map((curve, series) =>
                /** @type {PlotRule} */ ({ name: "Saturation", axis: "x", series,
                                           value: Number(curve.saturation_load) >= (curve.full_load ?? 1)
                                               ? null : curve.saturation_load }))],
        }),
        linePlot({
            title: "Throughput against load", x,
            caption: "Hollow points are saturated. Horizontal lines: the analytic bound.",
            y: { ...x, title: "Accepted load" },
            series: seriesOf(curves, column, { column: "accepted_load" }),
            rules: bounds("y"),
        }),
    ];
}

/**
 * @param {Curve[]} curves
 * @param {string} key
 * @param {PlotAxis} x
 * @param {Measure} measure
 */
function keyPlot(curves, key, x, measure) {
    return linePlot({
        title: `${measure.title} against ${key}`, x, y: { ...measure, isLog: measure.units === timeUnits },
        caption: measure.interval ? "Bars are 95% intervals. A saturated run has no latency." : "",
        series: seriesOf(curves, key, measure, x.names ? String : Number),
    });
}

/**
 * @param {Curve[]} curves Of one point each.
 * @param {Measure} measure
 */
function measureBars(curves, measure) {
    const isSaturation = measure.column === "saturation_load";
    const caption = isSaturation ? "The highest load carried. Ticks mark the analytic bound."
        : measure.interval ? "Lines are 95% intervals. A saturated run has no latency." : "";
    return barPlot(measure.title, caption, measure, curves.map(({ name, rows: [row], bound_load }, index) => ({
        name, value: row.deadlocked ? null : row[measure.column], ci95: row[measure.interval || ""],
        bound: isSaturation && isKnown(bound_load) ? bound_load : null,
        series: curves.length <= mostSeries ? index : 0,
    })));
}

/**
 * The plots of the summary.
 * @param {Json} study
 * @param {Curve[]} curves
 */
function studyPlots(study, curves) {
    const measures = measuresOf(study.summary), key = amountKey(study);
    if (curves.some(curve => curve.rows.length > 1))
        return loadPlots(curves);
    if (!key)
        return measures.map(measure => measureBars(curves, measure));
    const ordered = [...curves].sort((a, b) => amountOf(a.settings[key]) - amountOf(b.settings[key]));
    const values = [...new Set(ordered.map(curve => curve.settings[key]))];
    const joined = joinAlong(study, ordered, key);
    const names = values.every(value => Number.isFinite(Number(value))) ? undefined : values.map(String);
    const x = { title: key, show: String, names, isLog: true };
    return measures.map(measure => keyPlot(joined, key, x, measure));
}

/**
 * @param {Json} study
 * @param {Curve[]} curves
 */
function studyTables(study, curves) {
    const rows = curves.flatMap(({ name, rows }) => rows.map(row => ({ ...row, name })));
    const hasLoads = rows.length > curves.length;
    /** @type {Field[]} */
    const measured = measuresOf(rows).filter(({ column }) => !hasLoads || column !== "saturation_load")
        .map(({ title, column, show }) => [title, column, show]);
    const state = rows.map(row => ({ ...withoutMoot(row), state: row.deadlocked ? "deadlocked"
        : row.saturated ? "saturated" : row.verdict === "inconclusive" ? "too short"
        : row.converged ? null : "not converged" }));
    return [
        section("Structure", [study.structures ? columnTable(structureFields, study.structures,
            study.structures.map((/** @type {Json} */ one) => one.fabric)) : null]),
        section("Figures", [
            hasLoads ? titled("Curves", rowTable([
                ["Curve", "name"], ["Saturation load", "saturation_load", showShare],
                ["Analytic bound", "bound_load", showShare], ["Deadlock at load", "deadlock.load", showShare],
            ], curves)) : null,
            titled("Points", rowTable([
                ["Curve", "name"], ["Routing", "routing"], ["Offered", "offered_load", showShare],
                ["Accepted", "accepted_load", showShare], ...measured, ["State", "state"],
            ], state)),
        ]),
    ];
}

/**
 * @param {Json} study
 * @param {Curve[]} curves
 */
function fabricFigures(study, curves) {
    const hasNoLoad = study.summary.every(isUnpaced), stuck = curves.find(curve => curve.deadlock);
    return [
        ...study.drawings.map((/** @type {Json} */ curve) => fabricFigure(
            hasNoLoad ? { ...curve, drawing: { ...curve.drawing, offered_load: null } } : curve,
            study.drawings.map((/** @type {Json} */ peer) => peer.drawing))),
        stuck ? cycleTable(stuck.deadlock.cycle, ` of ${stuck.name}, at ${showShare(stuck.deadlock.load)} load`) : null,
    ];
}

/* Several specs longer than this would swamp a title, and be cut short beside their bars. */
const longestSpecShown = 30;

/**
 * Renames the study's fabrics. Returns the specs that now go by a number.
 * @param {Json} study
 */
function shortenFabricNames(study) {
    /** @type {string[]} */
    const fabrics = [...new Set(study.curves.map((/** @type {Json} */ curve) => curve.fabric))].map(String);
    const key = fabrics.filter(fabric => fabrics.length > 1 && isSpec(fabric) && fabric.length > longestSpecShown)
        .map((spec, i) => ({ spec, name: `${spec.split(":")[0]}\u00a0#${i + 1}` }));
    const names = new Map(fabrics.map(fabric => [fabric, shortName(fabric, fabrics)]));
    for (const { spec, name } of key)
        names.set(spec, name);
    for (const one of [...study.curves, ...study.drawings, ...study.structures || []])
        one.fabric = names.get(one.fabric) ?? one.fabric;
    return key;
}

/**
 * @param {Json} study
 * @returns {Layout}
 */
function studyLayout(study) {
    const numbered = shortenFabricNames(study);
    const curves = curvesOf(study), plots = studyPlots(study, curves);
    const hasLoads = curves.some(curve => curve.rows.length > 1);
    /** @type {NamedRun[]} */
    const runs = study.runs.map((/** @type {Json} */ run) => ({ run, name:
        curveName(study, study.curves[run.curve]) + (hasLoads ? ` at ${showShare(run.offered_load)}` : "") }));
    const fabrics = showNames([...new Set(curves.map(curve => curve.fabric))]);
    const keys = Object.keys(study.varied || {}).filter(key => key !== "traffic.load");
    const isTraffic = keys.some(key => key.endsWith("traffic.pattern")) || runs.length === 0;
    /* Jobs of different sizes share no scale of time. */
    const detailed = amountKey(study) && study.runs.some((/** @type {Json} */ run) => run.jobs?.length) ? [] : runs;
    const isCut = study.omitted.summary || study.omitted.curves;
    const remark = runs.length < curves.length ? ` The first ${runs.length} of ${curves.length}.` : "";
    return {
        title: fabrics + (isTraffic ? "" : ` under ${trafficName(runs[0].run)} traffic`) + modelPhrase(runs.map(({ run }) => run)) +
               (keys.length ? `, by ${showNames(keys)}` : ""),
        parts: [
            isCut ? note(`The plots and tables hold only the first ${showPlain(study.summary.length)} points.`) : null,
            rowTable([["Fabric", "name"], ["Spec", "spec"]], numbered),
            section("Latency and throughput", [
                sideBySide([...plots, distributionPlot(detailed, remark), timelinePlot(detailed, null)])]),
            studyMessagesSection(detailed),
            section("Fabrics", [
                ...fabricFigures(study, curves),
                titled("The busiest link of each", rowTable([["Run", "name"], ...linkFields],
                    runs.flatMap(({ name, run }) => run.bottlenecks.slice(0, 1)
                        .map((/** @type {Json} */ link) => ({ ...link, name }))))),
            ]),
            ...studyTables(study, curves),
        ],
    };
}
