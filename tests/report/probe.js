/* Added to the end of a report by open-report. Presses every button, then replaces the page by what
 * it saw, as JSON. */
"use strict";

/** @param {HTMLButtonElement} button */
function savedPicture(button) {
    let address = "";
    HTMLAnchorElement.prototype.click = function () { address = this.href; };
    button.click();
    const text = decodeURIComponent(address.slice(address.indexOf(",") + 1));
    const svg = new DOMParser().parseFromString(text, "image/svg+xml");
    return {
        isSvg: svg.documentElement instanceof SVGSVGElement && !svg.querySelector("parsererror"),
        marks: svg.querySelectorAll(".role-mark > *").length,
        dashes: [...svg.querySelectorAll(".mark-line > path")].map(line => line.getAttribute("stroke-dasharray")),
        labels: [...svg.querySelectorAll("text")].map(label => label.textContent),
    };
}

/** @param {Element} article */
function describeArticle(article) {
    return {
        title: article.querySelector("h1")?.textContent,
        finding: article.querySelector(".finding")?.textContent?.replace(/\u00a0/g, " "),
        text: article.textContent,
        plots: Object.fromEntries([...article.querySelectorAll("figure")].map(plot => [
            plot.querySelector("h3")?.textContent,
            savedPicture(/** @type {HTMLButtonElement} */ (plot.querySelector("header > button"))),
        ])),
    };
}

addEventListener("load", () => setTimeout(() => {
    const seen = {
        articles: [...document.querySelectorAll("article")].map(describeArticle),
        injected: document.querySelectorAll("main script, img, b").length,
        requests: performance.getEntriesByType("resource").length,
    };
    document.documentElement.textContent = `\nseen ${JSON.stringify(seen).replace(/[<>&\u00a0]/g,
        found => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
}, 500));
