// Brings the page up to date in place, so that focus, scrolling and unsaved text are kept.

const isField = (node) => node.matches?.("input[data-before], textarea[data-before]");
const words = (text) => text.trim().split(/\s+/).join(" ");
// Typing a flagged mark again confirms it, though the text stays the same.
const isUnsaved = (field) => field.isRetyped || words(field.value) !== words(field.dataset.before);

function patchChildren(parent, wanted) {
  const byId = new Map([...parent.children].filter((old) => old.id).map((old) => [old.id, old]));
  const keptIds = new Set([...wanted.children].map((node) => node.id));
  for (const [id, old] of byId) if (!keptIds.has(id)) old.remove();
  let next = parent.firstChild;
  for (const node of [...wanted.childNodes]) {
    const fits = next && !next.id && next.nodeName === node.nodeName;
    const old = node.id ? byId.get(node.id) : fits ? next : null;
    if (!old) {
      parent.insertBefore(node, next);
      continue;
    }
    while (next && next !== old && !next.id) next = removeAndAdvance(next);
    if (old === next) next = next.nextSibling;
    else parent.insertBefore(old, next);
    patch(old, node);
  }
  while (next) next = removeAndAdvance(next);
}

function removeAndAdvance(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function patch(old, node) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return;
  }
  if (old.isEqualNode(node) || (isField(old) && isUnsaved(old))) return;
  if (isField(old)) {
    // While "1." is being typed, the saved "1" must not replace it.
    const isSameNumber = old.value && Number(old.value.replace(",", ".")) === parseFloat(node.value);
    if (old === document.activeElement && isSameNumber) {
      old.dataset.seen = node.dataset.seen;
      old.toggleAttribute("data-flagged", node.hasAttribute("data-flagged"));
      return;
    }
    if (words(old.value) !== words(node.value)) old.value = node.value;
  }
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === node.getAttribute(name)) continue;
    if (node.hasAttribute(name)) old.setAttribute(name, node.getAttribute(name));
    else old.removeAttribute(name);
  }
  if (!isField(old)) patchChildren(old, node);
}
