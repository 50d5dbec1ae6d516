/* The reports that need no simulation: size, check and topo. */
"use strict";

/** @type {Field[]} */
const structureFields = [
    ["Hosts", "hosts"], ["Switches", "switches"], ["Host links", "host_links"],
    ["Links between switches", "switch_links"], ["Most ports used on a switch", "max_switch_degree"],
    ["Diameter between switches, in links", "switch_diameter"],
    ["Diameter between hosts, in links", "host_diameter"], ["Bisection, in links", "bisection_links"],
    ["Bisection is exact", "bisection_exact"],
];

/**
 * @param {Json} topo
 * @returns {Layout}
 */
function topoLayout(topo) {
    return {
        title: shortName(topo.scenario.fabric),
        finding: `The fabric joins ${showCount(topo.hosts, "host")} with ` +
                 `${showCount(topo.switches, "switch")} and ` +
                 `${showCount(topo.host_links + topo.switch_links, "link")}.`,
        parts: [section("Fabric", [fabricFigure(topo), sideBySide([columnTable(structureFields, [topo])])])],
    };
}

/** @param {Json} check */
function checkFinding(check) {
    const deadlock = check.deadlock_free ? "cannot deadlock"
        : check.deadlock_free === false ? "can deadlock, by the cycle of channels below"
        : "were not checked for deadlock";
    const cutOff = (check.cut_off_hosts?.length || 0) + (check.omitted.cut_off_hosts || 0);
    const faults = cutOff ? ` Faults cut off ${showCount(cutOff, "host")}.` : "";
    const reach = check.unreachable_pairs === 0
        ? ` Every ${cutOff ? "remaining " : ""}host reaches every other.`
        : isKnown(check.unreachable_pairs)
            ? ` There is no route for ${showCount(check.unreachable_pairs, "pair")} of hosts.` : "";
    const { algorithm, assumed, tables } = check.routing;
    const doubt = assumed ? " These routes are assumed: give routing.tables to check the cluster's own." : "";
    const routes = `The routes ${tables ? `in ${shortName(tables)}` : `of ${algorithm}`} ${deadlock}.` +
                   faults + reach + doubt;
    const cables = worstCablesFinding(check.ranked_failures);
    /* What is wrong already comes before what could go wrong. */
    const isFaulty = check.deadlock_free === false || check.unreachable_pairs > 0 || cutOff > 0;
    return (isFaulty ? [routes, cables] : [cables, routes]).filter(Boolean).join(" ");
}

/**
 * @param {Json} check
 * @returns {Layout}
 */
function checkLayout(check) {
    const lengths = (check.path_lengths || []).map((/** @type {Json} */ { links, pairs }) =>
        ({ name: showCount(links, "link"), value: pairs }));
    return {
        title: `Routes of ${shortName(check.scenario.fabric)}`,
        finding: checkFinding(check),
        parts: [
            rankingSection(check.ranked_failures),
            section("Fabric", [fabricFigure(check), cycleTable(check.cycle), busiestLinksTable(check),
                               titled("Lost routes", rowTable([["Cause", "message"]], check.lost_routes))]),
            faultsSection(check),
            section("Routes", [sideBySide([
                barPlot("Lengths of routes", "Each pair's longest route, with both host links.",
                        { title: "Pairs of hosts", show: showPlain }, lengths),
                columnTable([
                    ...setupFields, ["Unreachable pairs", "unreachable_pairs"],
                    ["Longest route, in links", "longest_path_links"],
                    ["Most paths on a link", "max_paths_per_link"],
                    ["Effective bisection", "effective_bisection.mean", showShare],
                    ["A leaf's hosts on one link, mean", "leaf_sharing.mean"],
                    ["That mean, if spread evenly", "leaf_sharing.mean_if_even"],
                    ["A leaf's hosts on one link, most", "leaf_sharing.max"],
                    ["That most, if spread evenly", "leaf_sharing.max_if_even"],
                ], [check]),
            ])]),
        ],
    };
}

/** @param {Json} size */
function sizeFinding({ designs, ranked_by: rankedBy }) {
    /* Other topologies stand beside the ranking, not in it. */
    const [best] = designs, last = designs[designs.length - 1];
    const next = designs[1]?.topology === best.topology ? designs[1] : null;
    /** @type {(design: Json) => string} */
    const needs = design => showNames([
        showCount(design.switches, "switch"), showCount(design.cables, "cable"),
        ...rankedBy === "power" && isKnown(design.power_w) ? [`${showPlain(design.power_w)} W`] : [],
    ]) + (isKnown(design.cost) ? `, at a cost of ${showMoney(design.cost)}` : "");
    /** @type {(design: Json) => string} */
    const joins = design => `joins ${showCount(design.hosts, "host")} with ${needs(design)}.`;
    if (!rankedBy)
        return next ? `The first design ${joins(best)} The last ${joins(last)}` : `The design ${joins(best)}`;
    const kind = last.topology === best.topology ? "design" : best.topology;
    return `Ranked by ${rankedBy}, the best ${kind} ${joins(best)}` +
           (next ? ` The next needs ${needs(next)}.` : "");
}

/**
 * @param {Json} size
 * @returns {Layout}
 */
function sizeLayout(size) {
    /** @type {Json[]} */
    const designs = size.designs.map((/** @type {Json} */ design, /** @type {number} */ index) =>
        ({ ...design, name: `${index + 1}: ${design.merit || design.topology}` }));
    const chosen = designs[size.chosen - 1] || designs[0];
    /** @type {(quantity: Quantity, path: string) => Child} */
    const bars = (quantity, path) => designs.length < 2 ? null : barPlot(quantity.title, "", quantity,
        designs.map(design => ({ name: design.name, value: valueAt(design, path) })));
    return {
        title: designs.every(design => design.hosts === chosen.hosts)
            ? `Networks for ${showCount(chosen.hosts, "host")}` : "Networks by size",
        finding: withFidelity(size.designs, sizeFinding(size)),
        parts: [
            section("Designs", [
                sideBySide([
                    bars({ title: "Switches", show: showPlain }, "switches"),
                    bars({ title: "Cables", show: showPlain }, "cables"),
                    bars({ title: "Cost", show: showMoney }, "cost"),
                    bars({ title: "Power", units: [{ name: "W", size: 1 }], show: showPlain }, "power_w"),
                    bars({ title: "Mean latency", units: timeUnits, show: showTime }, "latency_ns.mean"),
                    bars({ title: "Throughput at full load", units: rateUnits, show: showRate },
                         "full_load.throughput_gbps"),
                ]),
                rowTable([
                    ["Design", "name"], ["Hosts", "hosts"], ["Room for", "room_hosts"],
                    ["Switches", "switches"], ["By level", "switches_by_level"], ["Cables", "cables"],
                    ["Oversubscription", "oversubscription"], ["Cost", "cost", showMoney],
                    ["Power, W", "power_w"], ["Rack units", "rack_units"],
                ], designs),
                rowTable([["Design", "name"], ["Fabric", "fabric"]], designs),
            ]),
            section(`Design ${chosen.name}`, [
                fabricFigure(chosen) || note("This design is too large to draw."),
                titled("Parts", rowTable([
                    ["Part", "kind"], ["Name", "name"], ["Ports", "ports"], ["Length, m", "length_m"],
                    ["Quantity", "quantity"], ["Price", "price", showMoney], ["Cost", "cost", showMoney],
                ], chosen.parts || [])),
                titled("Phases", rowTable([
                    ["Fabric", "fabric"], ["Hosts", "hosts"], ["New switches", "adds.switches"],
                    ["New cables", "adds.cables"],
                ], chosen.phases || [])),
            ]),
        ],
    };
}
