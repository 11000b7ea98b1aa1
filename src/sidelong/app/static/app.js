"use strict";

// The server holds all the work and writes every page. This sends each change and shows the answer.

const POLL_MS = 400;
const GONE = "Sidelong does not answer. If it was stopped, start it again and use its new address.";
const byId = (id) => document.getElementById(id);
const say = (id, text) => (byId(id).textContent = text);

// Showing a new page in place, so that focus, scrolling and what is being typed stay

const isTyping = (field) => field === document.activeElement && field.value !== field.defaultValue;
let browsed = null; // a list whose choice the keys have moved, but which is not yet sent
const alike = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-own")) return;
  const typing = old === browsed || (old.type === "text" && isTyping(old));
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const chosen = fresh.value;
  patchChildren(old, fresh);
  if (old.type === "checkbox") old.checked = fresh.checked;
  else if (old.matches("select, input:not([type])") && !typing) old.value = chosen;
}

function patchChildren(old, fresh) {
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const kept = child.id ? byId(child.id) : next;
    if (kept?.parentNode === old && alike(kept, child)) {
      while (next && next !== kept) next = removed(next);
      patch(kept, child);
      next = kept.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
  while (next) next = removed(next);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

async function show(response) {
  if (response.redirected && new URL(response.url).pathname !== location.pathname) {
    leaving = true;
    return location[byId("progress") ? "replace" : "assign"](response.url);
  }
  const focused = document.activeElement;
  const near = focused.closest(".exam")?.querySelector("summary");
  patch(document.body, (await parsed(response)).body);
  if (!focused.isConnected) (near?.isConnected ? near : byId("files-title"))?.focus();
}

// Requests go one at a time, in the order in which they were made

let queue = Promise.resolve();
let leaving = false;

async function send(url, body) {
  const response = await fetch(url, body && { method: "POST", body }).catch(() => {
    throw new Error(GONE);
  });
  if (response.ok) return response;
  throw new Error((await parsed(response)).getElementById("failure")?.textContent ?? GONE);
}

function inTurn(work) {
  queue = queue
    .then(() => leaving || work())
    .catch((error) => say("alert", error.message))
    .finally(() => say("status", ""));
  return queue;
}

const refresh = async () => show(await send(location.pathname));

function post(url, body, then = show) {
  say("alert", "");
  return inTurn(async () => {
    say("status", "Working…");
    await then(await send(url, body));
  });
}

// Controls and forms

function change(control) {
  const value = control.type === "checkbox" && !control.checked ? "" : control.value;
  const { control: name, subject = "" } = control.dataset;
  if (control.type === "text") control.defaultValue = value;
  if (control === browsed) browsed = null;
  sessionStorage.removeItem(location.pathname);
  post(control.closest("[data-post]").dataset.post, new URLSearchParams({ control: name, subject, value }));
}

async function save(response) {
  const header = response.headers.get("Content-Disposition");
  if (!header) return show(response);
  const [encoded, plain] = [/filename\*=UTF-8''(.+)/, /filename="?([^";]+)/].map((each) => each.exec(header));
  const link = document.createElement("a");
  link.download = encoded ? decodeURIComponent(encoded[1]) : plain[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

document.addEventListener("change", ({ target }) => {
  if (target === keyed) browsed = target;
  else if (target.matches("[data-control]")) change(target);
  if (target.id === "choose") {
    upload([...target.files].map((file) => [file.name, file]));
    target.value = "";
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-control]");
  if (button) change(button);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  post(url, new URLSearchParams(new FormData(form, submitter)), "download" in form.dataset ? save : show);
});

// Arrow keys pass over choices that are not meant. Enter, or leaving the list, sends the last.

let keyed = null;

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") say("alert", "");
  if (event.key === "Enter" && browsed) {
    event.preventDefault();
    change(browsed);
  } else if (event.target.matches("select") && event.key !== "Enter") {
    keyed = event.target;
    setTimeout(() => (keyed = null));
  }
});

document.addEventListener("focusout", () => browsed && change(browsed));

// A half-typed key outlasts a reload

document.addEventListener("input", ({ target }) => {
  if (target.type === "text" && target.dataset.control)
    sessionStorage.setItem(location.pathname, JSON.stringify([target.id, target.value]));
});

const [draftId, draft] = JSON.parse(sessionStorage.getItem(location.pathname) ?? "[]");
if (byId(draftId)) change(Object.assign(byId(draftId), { value: draft }));

// Files

function upload(files) {
  say("alert", "");
  inTurn(async () => {
    const { url, most, tooLarge } = byId("drop").dataset;
    const refusals = [];
    for (const [name, file] of await files) {
      say("status", `Reading ${name}…`);
      if (file.size > most) refusals.push(`${name} ${tooLarge}`);
      else await send(`${url}?${new URLSearchParams({ name })}`, file).catch((e) => refusals.push(`${name}: ${e.message}`));
    }
    await refresh();
    say("alert", refusals.slice(0, 5).join("\n"));
  });
}

// In a dropped folder, week1/key.csv becomes "week1 key.csv", which says whose key it is.
async function filesIn(entry, prefix = "", depth = 0) {
  if (/^(\.|~\$|__)/.test(entry.name)) return [];
  if (entry.isFile) return [[prefix + entry.name, await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  const inner = depth ? `${prefix}${entry.name} ` : "";
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; )
    for (const each of batch) found.push(...(await filesIn(each, inner, depth + 1)));
  return found;
}

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("messages").classList.toggle("dragging", kind === "dragover");
    if (kind !== "drop") return;
    if (!byId("drop")) return say("alert", "Drop files on the “Files” page.");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesIn(entry) : [[file.name, file]];
    });
    upload(Promise.all(found).then((lists) => lists.flat()));
  });
}

// Keeping up with the server

const poll = () => inTurn(refresh).then(() => byId("progress") && setTimeout(poll, POLL_MS));
if (byId("progress")) poll();
addEventListener("focus", () => byId("drop") && inTurn(refresh));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
