/* The faults in a result, and the failures that would hurt most. */
"use strict";

/* A smaller loss of throughput rounds to none. */
const leastLoss = 0.0005;
const CABLE_DASH = "\u00a0–\u00a0";

/** @param {Json} part A switch or a link. */
function partName(part) {
    return part.ports.length ? part.ports.join(CABLE_DASH) : part.name;
}

/**
 * @param {Json} ranking
 * @param {string} kind
 * @param {string} kinds
 */
function rankingTable({ worst, candidates, rerouted }, kind, kinds) {
    const table = rowTable([
        [kind, "name"], ["Hosts cut off", "hosts_cut_off"], ["Throughput lost", "throughput_loss", showLoss],
        ["Pairs of hosts crossing", "pairs_crossing"], ["Flows finish in", "simulated.completion_ns", showTime],
        ["Flows carry", "simulated.throughput_gbps", showRate], ["Remark", "remark"],
    ], worst.map((/** @type {Json} */ part) => ({ ...part, name: partName(part),
        remark: part.estimated ? "estimated" : part.refusal && "cannot be rerouted" })));
    const tried = `New routes were tried for ${showPlain(rerouted)} of ${showPlain(candidates)}` +
                  `${rerouted < candidates ? ", the worst by an estimate" : ""}.` +
                  (worst[0]?.refusal ? ` Why the first cannot be rerouted: ${worst[0].refusal}` : "");
    return titled(`The worst ${kinds} to lose`, table && element("div", {}, [note(tried), table]));
}

/** @type {Show} */
const showLoss = loss => showShare(Math.abs(loss) < leastLoss ? 0 : loss);

/** @param {Json} ranked */
function rankingSection(ranked) {
    return !ranked ? null : section("Failures that would hurt most", [
        note("Each part fails alone. The throughput is the bound on uniform traffic, now " +
             `${showRate(ranked.throughput_gbps)}; a loss is negative if the hosts that remain can carry more.`),
        columnTable([["Flows finish in", "completion_ns", showTime], ["Flows carry", "throughput_gbps", showRate]],
                    ranked.simulated ? [ranked.simulated] : [], ["With no further failure"]),
        rankingTable(ranked.links, "Cable", "cables"),
        rankingTable(ranked.switches, "Switch", "switches"),
    ]);
}

/** @param {Json} result A run or a check. */
function faultsSection({ failures = [], degraded = [], impact }) {
    /** @type {(parts: Json[], state: string) => Json[]} */
    const rows = (parts, state) => parts.map(part =>
        ({ ...part, name: partName(part), state: `${state} ${part.kind}`, time_ns: part.time_ns || null }));
    return section("Faults", [sideBySide([
        rowTable([
            ["Fault", "state"], ["Part", "name"], ["Slowed to", "share", showShare],
            ["New rate", "rate_gbps", showRate], ["After", "time_ns", showTime],
        ], [...rows(failures, "failed"), ...rows(degraded, "degraded")]),
        columnTable([
            ["Hosts connected", "hosts"], ["Most paths on a link", "max_paths_per_link"],
            ["Bound on uniform load", "bound_load", showShare], ["Bound on throughput", "throughput_gbps", showRate],
        ], impact ? [impact.before, impact.after] : [], ["Before", "After"]),
    ])]);
}
