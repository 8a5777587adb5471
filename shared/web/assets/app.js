"use strict";

function showLocalTimes() {
  for (const element of document.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    element.textContent = time.toLocaleString([], { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
    element.title = time.toString();
  }
}

// A long file comes in pages that fit Lambda's reply limit. It is saved whole or not at all.
async function downloadJoined(link) {
  const pages = [];
  for (let address = link.href; address; ) {
    const reply = await fetch(address);
    if (!reply.ok || reply.redirected) throw new Error(`HTTP ${reply.status}`);
    pages.push(await reply.blob());
    address = reply.headers.get("link")?.match(/<([^>]+)>/)?.[1];
  }
  const file = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(pages)), download: link.dataset.joined });
  file.click();
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-joined]");
  if (!link) return;
  event.preventDefault();
  link.ariaBusy = "true";
  await downloadJoined(link).catch((error) => alert(`The download failed (${error.message}). Reload the page and try again.`));
  link.ariaBusy = null;
});

document.addEventListener("change", async ({ target }) => {
  if (target.dataset.ticks) {
    for (const box of target.form.querySelectorAll(`input[name=${target.dataset.ticks}]`)) box.checked = target.checked;
  } else if (target.dataset.fills && target.files.length) {
    target.form.elements[target.dataset.fills].value = await target.files[0].text();
  }
});

document.addEventListener("htmx:afterSettle", showLocalTimes);
document.addEventListener("htmx:sendError", () => alert("The server does not answer. Nothing was changed."));
showLocalTimes();
