/* What a check says of jobs. */
"use strict";

/** @param {Json} pattern */
function causesTable(pattern) {
    return titled(`To blame in ${pattern.pattern}, mended in turn`, rowTable([
        ["Cause", "message"], ["Allows", "limit", showShare],
        ["Once mended", "share_after", showShare], ["Gain", "gain", showShare],
    ], pattern.causes));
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
            [["Links", "links"], ["Jobs", "jobs"], ["Pattern", "pattern"], ["Asked of them", "load", showShare]],
            shared_links.map((/** @type {Json} */ link) => ({ ...link, jobs: link.jobs.join(", ") })))),
        free_nodes?.nodes ? titled("Free nodes", note(free_nodes.hostlist)) : null,
    ]);
}
