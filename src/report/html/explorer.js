/* The figure of a fabric as a place to explore, by searching, pointing and the keyboard. */
"use strict";

const MOST_MATCHES = 12;

/**
 * @param {Scene} scene
 * @param {Go} go
 */
function searchBox({ directory, ghosts, drawing }, go) {
    if (directory.devices.length === 0)
        return drawing.directory === null ? note("This fabric has too many ports to be searched.") : note("");
    const label = "Find a switch, node or GUID";
    const input = /** @type {HTMLInputElement} */ (element("input", {
        type: "search", placeholder: label, "aria-label": label, autocapitalize: "off", spellcheck: "false" }));
    const list = element("div", { class: "matches", "aria-live": "polite" });
    input.addEventListener("input", () => {
        const text = input.value.trim().toLowerCase();
        const matches = !text ? [] : [
            ...ghosts.filter(({ name }) => name.toLowerCase().includes(text))
                .map(({ name, finding }) => ({ name, kind: "missing", place: { finding } })),
            ...searchDirectory(directory, text)];
        list.replaceChildren(...matches.slice(0, MOST_MATCHES).map(({ name, kind, place }) => linkButton(
            element("span", {}, [name, element("small", {}, [` ${kind}`])]), () => {
                list.replaceChildren();
                go(place);
            })));
        if (text && (matches.length === 0 || matches.length > MOST_MATCHES))
            list.append(note(matches.length ? `The first ${MOST_MATCHES} of ${showPlain(matches.length)}.` : "Nothing matches."));
    });
    const box = element("div", { class: "search", role: "search" }, [input, list]);
    box.addEventListener("keydown", press => {
        const stops = [input, ...list.querySelectorAll("button")], step = ARROWS[press.key]?.y;
        if (press.key === "Escape") {
            list.replaceChildren();
            input.focus();
        } else if (press.key === "Enter" && press.target === input) {
            press.preventDefault();
            stops[1]?.click();
        } else if (step) {
            press.preventDefault();
            stops[stops.findIndex(stop => stop === press.target) + step]?.focus();
        }
    });
    return box;
}

/**
 * The circles and squares, each with the place that it opens.
 * @param {Scene} scene
 * @returns {(Spot & {place: Place})[]}
 */
function pictureStops({ sheet, directory, bundles, ghosts }) {
    const members = groupedBy(directory.devices.filter(device => device.isSwitch), device => device.mark);
    return [
        ...sheet.spots.map((spot, mark) =>
            ({ ...spot, place: members.get(mark)?.length === 1 ? { device: members.get(mark)?.[0] } : { mark } })),
        ...bundles.flatMap(({ kind, from }, bundle) =>
            kind === BUNDLE_KINDS.toHosts ? [{ ...hostsSpot(sheet, from), place: { bundle } }] : []),
        ...ghosts.map(({ x, y, finding }) => ({ x, y, place: { finding } })),
    ];
}

/**
 * A click opens the nearest circle or square within a finger's reach, or else the line that it hits.
 * @param {HTMLElement} canvas
 * @param {Scene} scene
 * @param {Go} look Shows a place without leaving the picture.
 * @param {() => void} enter Moves on to the card.
 */
function listenToPicture(canvas, scene, look, enter) {
    const stops = pictureStops(scene);
    let current = -1;
    canvas.addEventListener("click", click => {
        const datum = /** @type {Json} */ (click.target).__data__?.datum;
        const toScreen = /** @type {SVGGElement} */ (canvas.querySelector(".fabric-switches")).getScreenCTM();
        const near = cheapest(stops.map(stop => {
            const { x, y } = new DOMPoint(stop.x, stop.y).matrixTransform(toScreen ?? undefined);
            return Math.hypot(x - click.clientX, y - click.clientY);
        }), FINGER_REACH);
        current = near < 0 ? current : near;
        const finding = scene.findings.find(({ number }) => datum?.words && number === datum.text);
        if (near >= 0 || finding || datum?.bundle !== undefined)
            look(stops[near]?.place ?? { finding, bundle: datum.bundle });
    });
    canvas.addEventListener("keydown", press => {
        const arrow = ARROWS[press.key];
        if (arrow)
            look(stops[current = current < 0 ? 0 : stepAmong(stops, current, arrow)].place);
        else if (press.key === "Enter")
            enter();
        else
            return;
        press.preventDefault();
    });
}

/**
 * Brings an element to the middle of the box that scrolls it, and leaves the page where it is.
 * @param {Element | null} inner
 * @param {Element | null} box
 */
function centreWithin(inner, box) {
    if (!inner || !box)
        return;
    const [own, outer] = [inner, box].map(one => one.getBoundingClientRect());
    box.scrollBy(own.width < outer.width ? own.x + own.width / 2 - outer.x - outer.width / 2 : 0,
                 own.y + own.height / 2 - outer.y - outer.height / 2);
}

/**
 * Scrolls the page until the card hides no ring of the picture, as far as there is room.
 * @param {Element} canvas
 * @param {Element} card
 */
function uncover(canvas, card) {
    const { top, bottom, height } = canvas.querySelector(".fabric-focusRings")?.getBoundingClientRect() ?? new DOMRect();
    if (height)
        scrollBy(0, Math.min(Math.max(0, bottom + 20 - card.getBoundingClientRect().top), top - 24));
}

/**
 * The card beneath a picture, which remembers the way by which the reader came.
 * @param {Scene} scene
 * @param {Picture} picture
 */
function placeCard(scene, picture) {
    const card = element("div", { class: "card" });
    /** @type {{place: Place, origin: Element | null}[]} */
    let trail = [];
    const enter = () => card.querySelector("h4")?.focus({ preventScroll: true });
    const show = () => {
        const { place } = trail[trail.length - 1] ?? { place: {} };
        const buttons = [trail.length > 1 ? linkButton("Back", back, { class: "" }) : null,
                         linkButton("Close", close, { class: "" })];
        card.replaceChildren();
        fillElement(card, {}, cardParts(guide, place, buttons));
        centreWithin(card.querySelector("[aria-current]"), card.querySelector(".table"));
        return picture.focus(place);
    };
    const back = () => {
        trail.pop();
        show();
        enter();
    };
    const close = () => {
        const origin = trail[0]?.origin;
        trail = [];
        show();
        (origin instanceof HTMLElement && origin.isConnected ? origin : picture.canvas).focus();
    };
    /** @type {Go} */
    const look = place => {
        trail = [{ place, origin: null }];
        show().then(() => uncover(picture.canvas, card));
    };
    /** @type {Go} */
    const go = place => {
        const origin = document.activeElement, isOnward = card.contains(origin);
        trail = [...isOnward ? trail : [], { place, origin }];
        const drawn = show();
        enter();
        if (!isOnward)
            card.closest("figure")?.scrollIntoView();
        drawn.then(() => uncover(picture.canvas, card));
    };
    const guide = { scene, go, findingsOf: findingsByPart(scene) };
    card.addEventListener("keydown", press => press.key === "Escape" && close());
    listenToPicture(picture.canvas, scene, look, enter);
    return { card, go };
}

/**
 * @param {Json} result A run or a check, a curve of a sweep or a comparison, or a design.
 * @param {Scene} scene
 * @param {Json[]} peers Drawings that share its scale of colours.
 */
function fabricExplorer(result, scene, peers = []) {
    const picture = fabricPicture(scene, peers), { card, go } = placeCard(scene, picture);
    const varied = Object.entries(result.settings ?? {}).map(([key, value]) => `, ${key}=${value}`);
    const title = typeof result.fabric === "string" ? result.fabric : "The fabric";
    const controls = element("div", { class: "choices" }, [searchBox(scene, go), ...picture.choices]);
    return { go, figure: figure(title + varied.join(""), drawingCaption(scene.drawing),
                                element("div", {}, [controls, picture.canvas, card])) };
}

/**
 * @param {Json} result
 * @param {Json[]} peers
 * @returns {HTMLElement | null} A figure(), or null if the result has no `drawing`.
 */
function fabricFigure(result, peers = []) {
    return result.drawing ? fabricExplorer(result, readScene(result.drawing, []), peers).figure : null;
}

/**
 * Makes a link of each cell that holds the name of a port, device or node, or of a cable's two ends.
 * @param {Child} part
 * @param {Directory} directory
 * @param {Go} go
 */
function linkCells(part, directory, go) {
    for (const cell of part instanceof Element ? part.querySelectorAll("td:not(.number)") : []) {
        const text = cell.textContent ?? "", place = placeNamed(directory, text.split(CABLE_DASH)[0]);
        if (place)
            cell.replaceChildren(linkButton(briefNames(text), () => go(place), { title: text }));
    }
    return part;
}

/**
 * The picture with some warnings marked in it, and their table. That leads to the picture, and so do
 * the names in any other tables that are passed through `linked`.
 * @param {Json} result
 * @param {Json[]} warnings
 * @returns {{figure: Child, table: Child, linked: (part: Child) => Child}}
 */
function exploredFindings(result, warnings) {
    if (!result.drawing) {
        const table = findingsTable(readFindings(warnings, readDirectory({})), () => {});
        return { figure: null, table, linked: part => part };
    }
    const scene = readScene(result.drawing, warnings), { figure, go } = fabricExplorer(result, scene);
    return { figure, table: findingsTable(scene.findings, go), linked: part => linkCells(part, scene.directory, go) };
}
