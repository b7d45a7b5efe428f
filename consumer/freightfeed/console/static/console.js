// The pages work without this script. It adds the Copy buttons, the "/" shortcut for the search box,
// and live updates.
"use strict";

const REFRESH_MS = 4000;
const KEPT_ATTRIBUTES = ["open", "data-said", "tabindex"];
const byId = (id) => document.getElementById(id);
document.documentElement.classList.add("scripts");

// A live update can move another command's Copy button under a mouse that is at rest. To avoid
// copying the wrong command, a click counts only if the user moved or scrolled to that button.
let aimedAt = null;
let mousePlace = "";
document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  if (mousePlace !== `${clientX} ${clientY}`) aimedAt = target;
  mousePlace = `${clientX} ${clientY}`;
});
document.addEventListener("wheel", () => (aimedAt = null), { passive: true });

async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    return "Copied";
  } catch {
    // Browsers deny clipboard access over plain HTTP, except on loopback. Select the text instead.
    getSelection().selectAllChildren(code);
    return "Selected";
  }
}

document.addEventListener("click", async ({ target, pointerType }) => {
  if (!target.matches(".copy")) return;
  const hasMoved = pointerType === "mouse" && aimedAt && aimedAt !== target;
  aimedAt = null;
  const said = hasMoved ? "Moved: look again" : await copy(target.previousElementSibling);
  target.dataset.said = byId("said").textContent = said;
  setTimeout(() => {
    delete target.dataset.said;
    byId("said").textContent = "";
  }, 1500);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.type === "search") return;
  event.preventDefault();
  document.querySelector("[type=search]").select();
  document.querySelector("[type=search]").focus();
});

// A node is only ever updated to one with the same key. A row's key is its cause or its file, and a
// command's key is its text, so a Copy button never comes to stand for another command.
function keyOf(node) {
  const own = node.attributes && (node.dataset.key ?? node.getAttribute("href") ?? node.id);
  return `${node.nodeName} ${own ?? ""}`;
}

// Changes only what differs, so that the focus, selected text and expanded sections are kept.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!old.attributes) return old.replaceWith(fresh);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (KEPT_ATTRIBUTES.includes(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const unused = new Map();
  for (const node of old.childNodes) {
    if (!unused.get(keyOf(node))?.push(node)) unused.set(keyOf(node), [node]);
  }
  const pairs = [...fresh.childNodes].map((node) => [unused.get(keyOf(node))?.shift(), node]);
  [...unused.values()].flat().forEach((node) => node.remove());
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) update(kept, node);
  }
}

// If what had the focus is gone, the nearest row or section that held it takes the focus.
function updateKeepingFocus(old, fresh) {
  const holders = [];
  for (let at = document.activeElement; at; at = at.parentElement?.closest("tr, section, main")) {
    holders.push(at);
  }
  update(old, fresh);
  const nearest = holders.find((holder) => holder.isConnected);
  if (!nearest || nearest === document.activeElement) return;
  if (nearest !== holders[0]) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

async function refresh() {
  if (byId("live").checked && !document.hidden) {
    try {
      const answer = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const main = page.getElementById("main");
      if (main && byId("live").checked) updateKeepingFocus(byId("main"), main);
      byId("lost").hidden = Boolean(main);
    } catch {
      byId("lost").hidden = false;
    }
  }
  setTimeout(refresh, REFRESH_MS);
}
setTimeout(refresh, REFRESH_MS);

// This comes last, because it throws in a browser that blocks localStorage. In such a browser,
// "Live" is switched on whenever a page loads.
const recallLive = () => (byId("live").checked = localStorage.getItem("live") !== "false");
recallLive();
addEventListener("pageshow", recallLive);
byId("live").addEventListener("change", ({ target }) => localStorage.setItem("live", target.checked));
