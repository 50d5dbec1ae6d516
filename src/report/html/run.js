/* The report of a run, and the parts of it that a study shows for several. */
"use strict";

/** @typedef {{title: string, parts: Child[], showsWarnings?: boolean}} Layout */
/** @typedef {{name: string, run: Json}} NamedRun */

/** @type {Field[]} */
const measureFields = [
    ["Offered load", "offered_load", showShare], ["Accepted load", "accepted_load", showShare],
    ["Analytic bound", "bound.load", showShare], ["Saturated", "saturated"],
    ["Throughput", "throughput_gbps", showRate], ["Mean latency", "latency_ns.mean", showTime],
    ["95% interval, ±", "latency_ns.ci95", showTime], ["Median latency", "latency_ns.p50", showTime],
    ["p99 latency", "latency_ns.p99", showTime], ["Longest latency", "latency_ns.max", showTime],
    ["Completion", "completion_ns", showTime],
];

/** @type {Field[]} */
const setupFields = [
    ["Model", "scenario.model"], ["Hosts", "fabric.hosts"], ["Switches", "fabric.switches"], ["Routing", "routing.algorithm"],
    ["Fidelity", "fidelity"], ["Lanes", "routing.lanes"], ["Mean hops between switches", "hops_mean"],
    ["Mean link utilization", "link_utilization.mean", showShare],
    ["Packets delivered", "packets.delivered"], ["Packets dropped", "packets.dropped"],
    ["Warm-up", "warmup_ns", showTime], ["Time measured", "duration_ns", showTime],
    ["Seeds", "seeds"],
];

/**
 * Work that runs to an end as fast as it can has no load to speak of.
 * @param {Json} result A run, a class, a design, or a row of a summary.
 */
function isUnpaced(result) {
    return isKnown(result.completion_ns) && result.offered_load === 1 && !("traffic.load" in result);
}

/**
 * @param {Json} result
 * @returns {Json} A copy without the figures that mean nothing for it.
 */
function withoutMoot(result) {
    if (isUnpaced(result))
        return { ...result, offered_load: null, accepted_load: null, bound: null, saturated: null };
    return result.deadlock ? { ...result, saturated: null } : result;
}

/** @param {Json} run */
function trafficName(run) {
    const name = run.application?.name || run.scenario?.traffic?.pattern;
    return run.classes?.length ? showNames(run.classes.map((/** @type {Json} */ one) => one.name)) : name;
}

/**
 * For a title: the model that the runs share, unless it is the generic one.
 * @param {Json[]} runs
 */
function modelPhrase(runs) {
    const [model, other] = new Set(runs.map(run => run.scenario.model));
    return model && !other && model !== "generic" ? `, with model=${model}` : "";
}

/**
 * @param {NamedRun[]} runs
 * @param {string} remark
 */
function distributionPlot(runs, remark) {
    return linePlot({
        title: "Latency distribution",
        caption: `From a message's creation to the arrival of its last bit.${remark}`,
        x: { title: "Latency", units: timeUnits, show: showTime, isLog: true },
        y: { title: "Messages arrived", units: [{ name: "%", size: 0.01 }], show: showShare },
        series: runs.map(({ name, run }) => ({ name, points: (run.latency_percentiles_ns || [])
            .map((/** @type {number} */ x, /** @type {number} */ percent) => ({ x, y: percent / 100 })) })),
        curve: "linear",
    });
}

/**
 * @param {NamedRun[]} runs
 * @param {number | null} warmup
 */
function timelinePlot(runs, warmup) {
    /** @type {(timeline: {step_ns: number, throughput_gbps: number[]}) => PlotPoint[]} */
    const steps = ({ step_ns, throughput_gbps }) => [...throughput_gbps, ...throughput_gbps.slice(-1)]
        .map((y, step) => ({ x: step * step_ns, y }));
    return linePlot({
        title: "Throughput over time",
        caption: `Payload to all hosts, counted as it arrives.${warmup ? " Measuring begins at the vertical line." : ""}`,
        x: { title: "Simulated time", units: timeUnits, show: showTime },
        y: { title: "Throughput", units: rateUnits, show: showRate },
        series: runs.map(({ name, run }) => ({ name, points: run.timeline ? steps(run.timeline) : [] })),
        rules: [{ name: "Measuring begins", axis: "x", value: warmup || null }],
        curve: "step-after",
    });
}

/** @param {Json} run */
function workloadSection(run) {
    /** @type {Json[]} */
    const jobs = (run.jobs || []).filter((/** @type {Json} */ job) => job.name);
    const parts = run.classes?.length ? run.classes : [run];
    const times = jobs.flatMap(job => [
        { name: job.name, value: job.time_ns },
        ...isKnown(job.alone_ns) ? [{ name: `${job.name}, alone`, value: job.alone_ns, series: 5 }] : [],
    ]);
    return section("Jobs and classes of traffic", [
        sideBySide([barPlot("Time of each job", "From its own start; alone, the others are silent.",
                            { title: "Time", units: timeUnits, show: showTime }, times)]),
        titled("Jobs", rowTable([
            ["Job", "name"], ["Ranks", "ranks"], ["Hosts", "hosts"], ["Leaves", "leaves"],
            ["Start", "start_ns", showTime], ["Time", "time_ns", showTime],
            ["Alone", "alone_ns", showTime], ["Slowdown", "slowdown", showFactor],
            ["Waited longest at", "bottlenecks.0.ports.0"],
        ], jobs)),
        titled("Collectives", rowTable([
            ["Collective", "collective.name"], ["Algorithm", "collective.algorithm"],
            ["Protocol", "collective.protocol"], ["Channels", "collective.channels"],
            ["Ranks", "collective.ranks"], ["Bytes", "collective.bytes"],
            ["One round", "collective.round_ns", showTime],
            ["Algorithm bandwidth", "collective.algorithm_bandwidth_gbps", showBandwidth],
            ["Bus bandwidth", "collective.bus_bandwidth_gbps", showBandwidth],
            ["Share of peak", "collective.share_of_peak", showShare],
        ], parts.filter((/** @type {Json} */ part) => part.collective))),
        titled("Applications", rowTable([
            ["Application", "application.name"], ["Ranks", "application.ranks"],
            ["Mean computing", "application.computing_ns.mean", showTime],
            ["Mean waiting", "application.waiting_ns.mean", showTime],
            ["Median flow", "application.flow_completion_ns.p50", showTime],
            ["p99 flow", "application.flow_completion_ns.p99", showTime],
        ], parts.filter((/** @type {Json} */ part) => part.application))),
        titled("Classes", columnTable([["Pattern", "pattern"], ...measureFields], run.classes?.map(withoutMoot) || [],
                                      run.classes?.map((/** @type {Json} */ one) => one.name))),
    ]);
}

/** @type {Field[]} */
const linkFields = [
    ["From", "ports.0"], ["To", "ports.1"], ["Utilization", "utilization", showShare],
    ["Stalled", "stalled", showShare], ["Rate", "rate_gbps", showRate], ["Paths", "paths"],
    ["Uniform load", "load", showShare],
];

/** @param {Json} result A run or a check. */
function busiestLinksTable(result) {
    return titled("Busiest links", rowTable(linkFields, result.bottlenecks));
}

/**
 * @param {Json[] | undefined} cycle
 * @param {string} whose
 */
function cycleTable(cycle, whose = "") {
    return titled(`The cycle of channels${whose}`, rowTable([
        ["From", "from"], ["To", "to"], ["Lane", "lane"], ["Held by packets from", "source"],
        ["to", "destination"],
    ], cycle));
}

/**
 * @param {Json} run
 * @returns {Layout}
 */
function runLayout(run) {
    /** @type {NamedRun[]} */
    const parts = run.classes?.length > 1
        ? run.classes.map((/** @type {Json} */ one) => ({ name: one.name, run: one }))
        : [{ name: trafficName(run), run }];
    return {
        title: `${shortName(run.scenario.fabric)} under ${trafficName(run)}${run.application ? "" : " traffic"}` +
               modelPhrase([run]),
        parts: [
            ...(run.classes?.length ? run.classes : [run]).map(trainingSection),
            section("Latency and throughput", [
                sideBySide([distributionPlot(parts, ""), timelinePlot(parts, run.warmup_ns)]),
                sideBySide([titled("Measures", columnTable(measureFields, [withoutMoot(run)])),
                            titled("The run", columnTable(setupFields, [run]))]),
            ]),
            messagesSection(run, parts),
            workloadSection(run),
            section("Fabric", [fabricFigure(run), cycleTable(run.deadlock?.cycle),
                               busiestLinksTable(run)]),
            faultsSection(run),
        ],
    };
}
