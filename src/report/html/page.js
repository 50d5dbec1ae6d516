/* Lays out each result that the page holds. */
"use strict";

/**
 * @param {string} kind
 * @param {Json} result
 * @returns {Child[]}
 */
function resultParts(kind, result) {
    /** @type {Record<string, (result: Json) => Layout>} */
    const layouts = { run: runLayout, sweep: studyLayout, compare: studyLayout, size: sizeLayout,
                      check: checkLayout, topo: topoLayout, calibrate: calibrationLayout };
    const { title, parts, showsWarnings } = layouts[kind](result);
    const warnings = showsWarnings ? [] : result.warnings;
    const omitted = Object.entries(result.omitted).map(([list, count]) => `${showPlain(count)} of ${list}`);
    return [
        element("p", { class: "command" }, [`weft ${kind}`]),
        element("h1", {}, [title]),
        element("p", { class: "finding" },
                result.headline.flatMap((/** @type {string} */ line) => [element("span", {}, [line]), " "])),
        warnings?.length ? note("Read this with the warnings below.") : null,
        ...parts,
        section("Warnings", [rowTable([["Code", "code"], ["Message", "message"]], warnings)]),
        settingsSection(result),
        omitted.length ? note(`Entries left out to keep the page small: ${omitted.join(", ")}.`) : null,
    ];
}

/** @param {HTMLScriptElement} script */
function resultArticle(script) {
    const result = JSON.parse(script.text, (_, value) => typeof value === "string" ? printable(value) : value);
    try {
        return element("article", {}, resultParts(script.dataset.kind || "", result));
    } catch (error) {
        /* A stored result may have been edited. The others on the page are still worth showing. */
        console.error(error);
        return element("article", {}, [element("p", { class: "finding" }, [
            `This result lacks a field that weft writes, and cannot be shown (${error}).`])]);
    }
}

/* A folded list cannot be opened on paper. */
addEventListener("beforeprint", () =>
    document.querySelectorAll("main details").forEach(list => list.setAttribute("open", "")));

document.addEventListener("DOMContentLoaded", () => {
    const scripts = [...document.scripts].filter(script => script.dataset.kind);
    document.querySelector("main")?.append(...scripts.map(resultArticle));
    document.title = document.querySelector("h1")?.textContent || document.title;
});
