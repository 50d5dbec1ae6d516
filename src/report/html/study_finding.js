/* What a sweep or a comparison found, in a sentence or two. */
"use strict";

/* Closer than this, two figures that have no interval count as equal. */
const tieShare = 0.01;

/** @param {number} ratio */
function showMargin(ratio) {
    if (!Number.isFinite(ratio))
        return "against the";
    const percent = Number((100 * Math.abs(ratio - 1)).toPrecision(ratio < 0.05 ? 4 : 2));
    return ratio >= 2 ? `${showFactor(ratio)} the` : `${percent}% ${ratio > 1 ? "above" : "below"} the`;
}

/** @param {Json} one A curve, or one of its rows. */
function reachesFullLoad(one) {
    return one.saturation_load >= (one.full_load ?? 1);
}

/** @param {{name: string, value: number, row: Json}[]} ranked By saturation load. */
function fullLoadSentence(ranked) {
    const full = ranked.filter(({ row }) => reachesFullLoad(row)), next = ranked.find(one => !full.includes(one));
    const verb = full.some(({ row }) => row.loss) ? ["takes in", "take in"] : ["carries", "carry"];
    return `${showNames(full.map(({ name }) => name))} ${verb[Number(full.length > 1)]} full load` +
           `${next ? `, while ${next.name} saturates at ${showShare(next.value)}` : ""}.`;
}

/**
 * Empty if fewer than two of the rows have the measure.
 * @param {{name: string, row: Json}[]} entries
 * @param {Measure} measure
 */
function rankingSentence(entries, { title, column, interval = "", show, isBetterHigh }) {
    const ranked = entries.filter(({ row }) => isKnown(row[column]) && !row.deadlocked)
        .map(({ name, row }) => ({ name, row, value: row[column], ci95: row[interval] || 0 }))
        .sort((a, b) => isBetterHigh ? b.value - a.value : a.value - b.value);
    if (ranked.length < 2)
        return "";
    if (column === "saturation_load" && reachesFullLoad(ranked[0].row))
        return fullLoadSentence(ranked);
    const [best] = ranked, what = title[0].toLowerCase() + title.slice(1);
    const tied = ranked.filter(({ value, ci95 }) =>
        Math.abs(value - best.value) <= Math.max(ci95 + best.ci95, tieShare * best.value));
    const next = ranked.find(one => !tied.includes(one));
    const winners = showNames(tied.map(({ name }) => name));
    if (!next)
        return `${winners} have about the same ${what}, ${show(best.value)}.`;
    const margin = showMargin(best.value / next.value);
    return `${winners} ${tied.length > 1 ? "share" : "has"} the ${isBetterHigh ? "highest" : "lowest"} ` +
           `${what}, ${show(best.value)}: ${margin} ${show(next.value)} of ${next.name}.`;
}

/**
 * @param {Curve[]} curves Of one point each.
 * @param {Measure[]} measures
 */
function pointFinding(curves, measures) {
    const entries = curves.map(({ name, rows }) => ({ name, row: rows[0] }));
    const saturated = entries.filter(({ row }) => row.saturated && !row.deadlocked);
    /* Below saturation, throughput only repeats the load that was offered. */
    const telling = measures.filter(({ column }) => !/^(bus_band|latency_p99)/.test(column) &&
                                                    (column !== "throughput_gbps" || saturated.length));
    const sentences = telling.map(measure => rankingSentence(entries, measure)).filter(Boolean);
    const alone = entries.find(({ row }) => !row.deadlocked && isKnown(row[telling[0]?.column]));
    if (sentences.length === 0 && alone) {
        const [{ title, show, column }] = telling;
        sentences.push(`${title} is ${show(alone.row[column])} for ${alone.name}.`);
    }
    if (saturated.length)
        sentences.splice(1, 0, `The load offered saturates ${showNames(saturated.map(({ name }) => name))}.`);
    return sentences.slice(0, 2).join(" ");
}

/**
 * @param {Curve[]} curves
 * @param {string} key
 * @param {Measure[]} measures
 */
function trendFinding(curves, key, [measure]) {
    /** @type {(row: Json) => boolean} */
    const isMeasured = row => !row.deadlocked && isKnown(row[measure?.column]);
    const curve = curves.find(({ rows }) => rows.some(isMeasured));
    if (!curve)
        return "";
    const rows = curve.rows.filter(isMeasured), first = rows[0], last = rows[rows.length - 1];
    const { title, column, show } = measure;
    const ranking = rankingSentence(curves.flatMap(({ name, rows: own }) =>
        own.filter(row => row[key] === last[key]).map(row => ({ name, row }))), measure);
    const trend = `${title}${curves.length > 1 ? ` of ${curve.name}` : ""} ` + (first === last
        ? `is ${show(last[column])} at ${key}=${last[key]}, and has no value elsewhere.`
        : `goes from ${show(first[column])} at ${key}=${first[key]} to ${show(last[column])} at ${last[key]}.`);
    return ranking ? `At ${key}=${last[key]}, ${ranking} ${trend}` : trend;
}

/**
 * @param {Curve[]} curves
 * @param {Measure[]} measures
 */
function loadFinding(curves, measures) {
    const saturation = measures.find(({ column }) => column === "saturation_load");
    const latency = measures.find(({ column }) => column === "latency_mean_ns");
    if (!saturation) {
        const isCarried = latency && curves.every(({ rows }) =>
            rows.every(row => isKnown(row[latency.column]) && row.verdict !== "inconclusive"));
        return (isCarried ? "No load that was tried saturates the network. " : "") +
               trendFinding(curves, "traffic.load", measures);
    }
    const firsts = curves.map(({ name, rows }) => ({ name, row: rows[0] }));
    const ranking = rankingSentence(firsts, saturation);
    const unsaturated = curves.filter(curve => !isKnown(curve.saturation_load) && !curve.deadlock);
    const curve = curves.find(one => isKnown(one.saturation_load)) || curves[0];
    const bound = isKnown(curve.bound_load) ? `; the analytic bound is ${showShare(curve.bound_load)}` : "";
    const lead = ranking || (reachesFullLoad(curve) ? fullLoadSentence([{ name: curve.name, value: 1, row: curve }])
        : `${curve.name} saturates at ${showShare(curve.saturation_load)} load${bound}.`);
    if (unsaturated.length) {
        return `No load that was tried saturates ${showNames(unsaturated.map(({ name }) => name))}. ` +
               `${ranking ? "Of the rest, " : ""}${lead}`;
    }
    const common = curves[0].rows.map(row => row.offered_load).sort((a, b) => a - b)
        .find(load => curves.every(({ rows }) => rows.some(row => row.offered_load === load)));
    const there = curves.map(({ name, rows }) =>
        ({ name, row: rows.find(row => row.offered_load === common) || {} }));
    const lone = curves.length === 1 && there[0].row.latency_mean_ns;
    const second = lone ? `the mean latency is ${showTime(lone)}.` : latency && rankingSentence(there, latency);
    return second ? `${lead} At ${showShare(common)} load, ${second}` : lead;
}

/**
 * The doubt leads if it is of half the points or more.
 * @param {Curve[]} curves
 * @param {string} finding
 */
function withDoubts(curves, finding) {
    const rows = curves.flatMap(curve => curve.rows);
    const count = rows.filter(row => row.verdict === "inconclusive").length;
    const doubt = count ? `Too short to judge: ${count} of ${rows.length} points.` : "";
    return (2 * count >= rows.length ? `${doubt} ${finding}` : `${finding} ${doubt}`).trim();
}

/** @param {Curve[]} curves */
function deadlockFinding(curves) {
    const names = curves.filter(curve => curve.deadlock).map(({ name }) => name);
    return names.length ? `${showNames(names)} deadlock${names.length > 1 ? "" : "s"}.` : "";
}
