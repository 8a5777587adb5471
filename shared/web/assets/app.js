"use strict";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const WEEK = 7 * 86400;
const PACKED_FROM_BYTES = 500_000;

function inWords(time, isRelative) {
  const seconds = (time - Date.now()) / 1000;
  if (isRelative && Math.abs(seconds) < WEEK) {
    const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
    return unit ? new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / length), unit) : "now";
  }
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const clock = isRelative ? {} : { hour: "2-digit", minute: "2-digit" };
  return time.toLocaleString([], { year, month: "short", day: "numeric", ...clock });
}

function showLocalTimes() {
  for (const element of document.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    element.textContent = inWords(time, element.classList.contains("relative"));
    element.title = time.toString();
  }
}

// A button downloads what its form says now, whether or not that has been sent yet.
function firstRequest(control) {
  if (!control.form) return new Request(control.href);
  const fields = new URLSearchParams(new FormData(control.form, control));
  fields.set("bom", "true");
  if (control.form.method === "post") return new Request(control.formAction, { method: "POST", body: fields });
  return new Request(`${control.formAction}?${fields}`);
}

async function causeOf(reply) {
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  return page.querySelector(".notice")?.textContent.trim() ?? "Reload the page and try again.";
}

// A long file comes in pages that fit Lambda's reply limit. It is saved whole or not at all.
async function downloadJoined(control) {
  const pages = [];
  for (let request = firstRequest(control); request; ) {
    const reply = await fetch(request);
    if (!reply.ok || reply.redirected) throw new Error(await causeOf(reply));
    pages.push(await reply.blob());
    request = reply.headers.get("link")?.match(/<([^>]+)>/)?.[1];
  }
  const file = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(pages)), download: control.dataset.joined });
  file.click();
}

document.addEventListener("click", async (event) => {
  const result = event.target.closest("[data-dismiss]")?.closest(".result");
  if (result) {
    event.preventDefault();
    result.replaceChildren();
  }
  const control = event.target.closest("[data-joined]");
  if (!control) return;
  event.preventDefault();
  control.ariaBusy = "true";
  await downloadJoined(control).catch((error) => alert(`Nothing was downloaded. ${error.message}`));
  control.ariaBusy = null;
});

// Browsers keep the clipboard from a page that is not served over HTTPS, so there the text is shown instead.
document.addEventListener("click", async ({ target }) => {
  const text = target.dataset?.copy;
  if (!text) return;
  try {
    await navigator.clipboard.writeText(text);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 2000);
  } catch {
    prompt("Copy this:", text);
  }
});

// Lambda takes requests of a few megabytes. Gzipped, a list of 200,000 addresses fits.
async function pack(input) {
  const [file] = input.files;
  if (/\.(gz|xlsx?|ods)$/i.test(file.name)) return;
  const packed = await new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  if (input.files[0] !== file) return;
  const chosen = new DataTransfer();
  chosen.items.add(new File([packed], file.name));
  input.files = chosen.files;
}

document.addEventListener("change", async ({ target }) => {
  if (target.dataset.ticks) {
    for (const box of target.form.querySelectorAll(`input[name=${target.dataset.ticks}]`)) box.checked = target.checked;
  } else if (target.dataset.fills && target.files.length) {
    target.form.elements[target.dataset.fills].value = await target.files[0].text();
  } else if ("packed" in target.dataset && target.files[0]?.size > PACKED_FROM_BYTES) {
    await pack(target);
  } else if (target.type === "checkbox") {
    const all = target.form?.querySelector(`[data-ticks="${target.name}"]`);
    if (all) all.checked = !target.form.querySelector(`input[name=${target.name}]:not(:checked)`);
  }
});

// A page that follows a run is replaced every few seconds. What the reader has opened stays open,
// and it is left alone while the keyboard is in it or its server gives an error.
let opened = [];
document.addEventListener("htmx:beforeSwap", (event) => {
  const isWholePage = event.detail.target.id === "main";
  if (isWholePage && (event.detail.xhr.status >= 400 || document.querySelector("main :focus-visible"))) event.preventDefault();
  opened = [...document.querySelectorAll("details[id][open]")].map((details) => details.id);
});
document.addEventListener("htmx:afterSettle", ({ target, detail }) => {
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (target.matches(".result") && !markField(target, detail.requestConfig?.elt)) target.scrollIntoView({ block: "nearest" });
  showLocalTimes();
});

// Puts a refusal beside the field that it is about. False if it is about none of this form's.
function markField(result, form) {
  const notice = result.querySelector("[data-field]");
  const name = notice?.dataset.field;
  const field = name && [...(form?.elements ?? [])].find((it) => it.dataset.setting === name || it.name === name);
  if (!field) return false;
  const words = Object.assign(document.createElement("span"), { id: "refusal", textContent: notice.dataset.words });
  const label = field.closest("label") ?? field;
  if (label.matches(".tick")) label.before(words);
  else field.after(words);
  notice.textContent = `Nothing was saved. ${notice.dataset.words}`;
  field.ariaInvalid = "true";
  field.setAttribute("aria-errormessage", words.id);
  field.closest("details")?.setAttribute("open", "");
  field.focus({ preventScroll: true });
  field.scrollIntoView({ block: "center" });
  return true;
}

document.addEventListener("htmx:beforeRequest", (event) => {
  // A page that follows work costs reads, which a tab that nobody sees can do without.
  if (document.hidden && event.detail.target.id === "main") event.preventDefault();
  if (event.detail.requestConfig.verb === "get") return;
  document.getElementById("refusal")?.remove();
  for (const field of document.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
});

// After a sign-in in another tab, this one's forms work again with what has been typed into them.
const tabs = new BroadcastChannel("session");
tabs.onmessage = ({ data }) => document.querySelectorAll("[name=csrf]").forEach((field) => (field.value = data));
if (document.body.dataset.csrf) tabs.postMessage(document.body.dataset.csrf);

// API Gateway refuses these itself, with no page of ours.
document.addEventListener("htmx:responseError", ({ detail }) => {
  if (detail.xhr.status === 413 && !detail.xhr.responseText.includes("notice")) alert("That is too large for one request. Split it, or use the command.");
});

// What only reads is tried again by itself. A form may have arrived before the connection broke.
document.addEventListener("htmx:sendError", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") alert("The server did not answer. Reload the page to see whether this was done.");
});
showLocalTimes();
