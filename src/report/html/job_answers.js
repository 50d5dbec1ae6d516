/* What a check says of jobs. */
"use strict";

const MOST_MARKED_CAUSES = 9;

/** @param {Json} pattern */
function causesTable(pattern) {
    return titled(`To blame in ${pattern.pattern}, mended in turn`, rowTable([
        ["Cause", "message"], ["Allows", "limit", showShare],
        ["Once mended", "share_after", showShare], ["Gain", "gain", showShare],
    ], pattern.causes));
}

/**
 * What holds back a job, as warnings, so that the picture marks it.
 * @param {Json} job
 * @returns {Json[]}
 */
function jobWarnings(job) {
    /** @type {Json[]} */
    const patterns = job?.patterns ?? [];
    const causes = patterns.flatMap(({ pattern, causes }) =>
        causes.map((/** @type {Json} */ cause) => ({ ...cause, pattern }))).sort((a, b) => a.limit - b.limit);
    return distinct(causes, cause => cause.message).slice(0, MOST_MARKED_CAUSES).map((cause, i) => ({
        ...cause, label: `J${i + 1}`, devices: cause.ports.length || !cause.node ? [] : [cause.node],
        action: `It holds the job to ${showShare(cause.limit)} of full rate in ${cause.pattern}.`,
    }));
}

/** @param {Json} check */
function jobAnswersSection({ job, listed_jobs = [], shared_links = [], free_nodes }) {
    const listed = listed_jobs.flatMap((/** @type {Json} */ each) => each.patterns.map(
        (/** @type {Json} */ pattern) => ({ ...each, ...pattern, worst: pattern.causes[0]?.message })));
    listed.sort((/** @type {Json} */ a, /** @type {Json} */ b) => a.share - b.share);
    return section("Jobs", [
        ...(job?.patterns ?? []).map(causesTable),
        titled("Running jobs", rowTable([
            ["Job", "id"], ["Name", "name"], ["Nodes", "nodes"], ["Pattern", "pattern"], ["Rate", "share", showShare],
            ["Alone", "share_alone", showShare], ["Held back most by", "worst"],
        ], listed)),
        titled("Shared links", rowTable(
            [["Links", "links"], ["Jobs", "jobs"], ["Pattern", "pattern"], ["Asked of them", "load", showShare],
             ["Busiest cable", "cable"]],
            shared_links.map((/** @type {Json} */ link) =>
                ({ ...link, jobs: link.jobs.join(", "), cable: link.busiest_cable?.join(CABLE_DASH) })))),
        free_nodes?.nodes ? titled("Free nodes", note(free_nodes.hostlist)) : null,
    ]);
}
