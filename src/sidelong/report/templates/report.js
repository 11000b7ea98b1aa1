"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => text.match(/[\p{L}\p{N}_]+/gu) ?? [];
const unpadded = (id) => id.replace(/^0+/, "");
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Sorting

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = (a, b) =>
    "order" in a.dataset
      ? a.dataset.order - b.dataset.order
      : collator.compare(a.textContent, b.textContent);
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

for (const heading of document.querySelectorAll(".sortable th:not(:empty)")) {
  // A real button would be missing where a printed table repeats its heading.
  const button = element("span", { role: "button", tabIndex: 0 });
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  button.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    sortBy(heading);
  });
  heading.append(button);
}

// Searching a table, by whole ids and whole words of names

const termsOf = (text) => plain(text).split(/[\s,]+/).filter(Boolean).map(unpadded);

function termsIn(row) {
  const cells = [...row.querySelectorAll("[data-names]")];
  const names = cells.flatMap((cell) => wordsOf(plain(cell.querySelector("small")?.textContent ?? "")));
  return new Set([...cells.flatMap((cell) => termsOf(cell.textContent)), ...names]);
}

for (const box of document.querySelectorAll(".searchable")) {
  const input = box.querySelector("input");
  const rows = [...box.querySelector("tbody").rows];
  let terms;
  input.addEventListener("input", () => {
    terms ??= rows.map(termsIn);
    const wanted = termsOf(input.value);
    rows.forEach((row, n) => (row.hidden = !wanted.every((term) => terms[n].has(term))));
    const shown = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = wanted.length
      ? `${shown} of ${rows.length} rows have “${input.value.trim()}” as a whole id or name`
      : "";
  });
  box.querySelector(".search").hidden = false;
}

// Looking up a person. roll.py packs the people, and matches them in the same way.

const MOST_SHOWN = 20;
const BY_ID = "Somebody whose sheet was left out may be known by id only.";
const STATEMENTS = {
  flagged: "Flagged.",
  "not flagged": "Screened and not flagged.",
  "left out": "Left out, so neither flagged nor cleared.",
};

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const roll = await new Response(stream).json();
  for (const column of [roll.centre, roll.status, roll.why]) column.numbers = column.numbers.split(",");
  return {
    ...roll,
    ids: roll.id.split("\n"),
    names: roll.name.split("\n"),
    plainIds: plain(roll.id).replace(/^0+/gm, "").split("\n"),
    plainNames: plain(roll.name).split("\n"),
  };
}

function matching(roll, text) {
  const typed = plain(text);
  const [id, words] = [unpadded(typed), wordsOf(typed)];
  const [byId, byName] = [[], []];
  roll.plainNames.forEach((name, n) => {
    if (roll.plainIds[n] === id) byId[roll.ids[n] === text ? "unshift" : "push"](n);
    else if (words.length && words.every((word) => name.includes(word) && wordsOf(name).includes(word)))
      byName.push(n);
  });
  return byId.concat(byName);
}

function entry(roll, n) {
  const [centre, status, why] = [roll.centre, roll.status, roll.why].map((c) => c.texts[c.numbers[n]]);
  const [id, name] = [roll.ids[n], roll.names[n]];
  const item = element("li", { className: status.replace(" ", "-") });
  item.append(element("bdi", { textContent: name && name !== id ? `${name} (${id})` : id }));
  item.append(centre ? `, ${centre}: ` : ": ", element("b", { textContent: STATEMENTS[status] }), " ");
  if (Object.hasOwn(roll.files, id))
    item.append(element("a", { href: roll.files[id], textContent: "Open the case file" }));
  if (why) item.append(element("small", { textContent: why }));
  return item;
}

const lookup = document.querySelector("#lookup");
if (lookup) {
  const [input, list] = [lookup.querySelector("input"), lookup.querySelector("ul")];
  let unpacking;
  const unpacked = () => (unpacking ??= unpack(lookup.dataset.roll));
  const look = async () => {
    const roll = await unpacked();
    const text = input.value.trim();
    const found = text ? matching(roll, text) : [];
    list.replaceChildren(...found.slice(0, MOST_SHOWN).map((n) => entry(roll, n)));
    const more = found.length - MOST_SHOWN;
    if (more > 0) list.append(element("li", { textContent: `and ${more} more. Type more of the name.` }));
    if (text && !found.length)
      list.append(element("li", { textContent: `No such person: nobody has “${text}” as a whole id or name. ${BY_ID}` }));
  };
  let pause;
  input.addEventListener("focus", unpacked);
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(look, 150);
  });
  lookup.hidden = false;
}

// Opening a case, and coming back to the same place

const viewOf = (hash) => document.getElementById(hash.slice(1))?.closest(".case-view") ?? null;
const trail = [];

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.matches(".back") && trail.length) {
    event.preventDefault();
    history.back();
  } else if (viewOf(link.hash)) {
    const box = link.closest(".scrolls");
    trail.push({ hash: location.hash, link, y: scrollY, box, top: box?.scrollTop });
  }
});

addEventListener("hashchange", () => {
  if (trail.at(-1)?.hash === location.hash) {
    const { link, y, box, top } = trail.pop();
    requestAnimationFrame(() => {
      if (box) box.scrollTop = top;
      link.focus({ preventScroll: true });
      scrollTo(0, y);
    });
  } else {
    viewOf(location.hash)?.querySelector("h1").focus({ preventScroll: true });
  }
});
