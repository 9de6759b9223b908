// The server draws the page. This sends it each entry and each move, one after the other.

const POLL_MS = 2000;
const TYPING_PAUSE_MS = 600;
// A move that was on its way must not hide the message that an entry was refused.
const READING_MS = 1500;
const element = (id) => document.getElementById(id);
const view = element("view");
const { token, ...start } = Object.fromEntries(new URLSearchParams(location.search));
// A window keeps its name when it is loaded again, and a copy of it gets another.
const windowName = sessionStorage.windowName ?? crypto.randomUUID();
delete sessionStorage.windowName;
addEventListener("pagehide", () => (sessionStorage.windowName = windowName));

let place = { ...start, window: windowName };
let stamp = "";
// The last step of the log that the page shows.
let seen = 0;
// This names one stay in a field. What is typed during it is undone as one.
let visit = crypto.randomUUID();
let queue = Promise.resolve();
let waiting = 0;
let typingTimer;
let conflictAt = -Infinity;
const lastPlaces = {};

function inTurn(action) {
  waiting += 1;
  queue = queue.then(action).catch(console.error).finally(() => (waiting -= 1));
}

function say(message, isNews = false) {
  element("message").classList.toggle("news", isNews);
  element("message").textContent = message;
  element("message").hidden = !message;
}

async function ask(path, query, entry) {
  const request = { headers: { "X-Token": token } };
  if (entry) Object.assign(request, { method: "POST", body: JSON.stringify(entry) });
  try {
    const response = await fetch(`${path}?${new URLSearchParams({ ...place, ...query })}`, request);
    return { status: response.status, ...(await response.json()) };
  } catch {
    const message = "pipegrade mark doesn't answer, so nothing more is saved. Start it again, and open the address that it prints.";
    return { status: 503, message };
  }
}

function show(answer) {
  if (answer.message !== undefined) say(answer.message, answer.status === 200 && !answer.conflict);
  if (answer.status === 503) stamp = "";
  if (!answer.html) return;
  const hasMoved = answer.place.at !== place.at || answer.place.tab !== place.tab;
  ({ place, stamp, seen } = answer);
  lastPlaces[place.tab] = place.at;
  const wanted = document.createElement("div");
  wanted.innerHTML = answer.html;
  patchChildren(view, wanted);
  const { tab, at, hide, apart } = place;
  history.replaceState(null, "", `?${new URLSearchParams({ token, tab, at, hide, apart })}`);
  element("hide").checked = hide;
  if (document.activeElement !== element("find")) element("find").value = place.find;
  element("together").checked = !apart;
  if (!hasMoved) return;
  element(`item-${at}`)?.scrollIntoView({ block: "nearest" });
  const firstQuestion = view.querySelector(".answer h2 a");
  if (firstQuestion) view.querySelector(firstQuestion.hash)?.scrollIntoView();
}

// Each action below gives false if it was stopped, so that nothing is built on it.
async function enter(control, values) {
  const target = JSON.parse(control.closest("[data-target]").dataset.target);
  const { action, value, column, rival } = control.dataset;
  const entry = { ...target, action, value, column, rival, seen: control.dataset.seen ?? seen, ...values };
  element("saved").textContent = "Saving…";
  const answer = await ask("entries", {}, entry);
  const isSaved = answer.status === 200;
  element("saved").textContent = isSaved ? "Saved" : "Not saved";
  if (answer.status === 409 || answer.conflict) conflictAt = performance.now();
  if (isField(control)) {
    if (isSaved) control.dataset.before = values.value;
    // A mark for work that has changed meanwhile is dropped.
    if (control.matches("input") && answer.status === 409) control.value = control.dataset.before;
    control.isRetyped = false;
  }
  show(answer);
  return isSaved && !answer.conflict;
}

const unsavedFields = () => [...view.querySelectorAll("input, textarea")].filter(isField).filter(isUnsaved);

async function saveFields() {
  for (const field of unsavedFields()) {
    if (!(await enter(field, { value: field.value, visit: field.visit }))) return false;
  }
  return true;
}

async function go(changes) {
  if (!(await saveFields()) || performance.now() < conflictAt + READING_MS) return false;
  const wasTypingPoints = document.activeElement.id === "mark";
  const answer = await ask("view", changes);
  show(answer);
  if (wasTypingPoints) focusOn(element("mark"));
  return answer.status === 200;
}

function focusOn(field) {
  field?.focus();
  if (field?.matches("input")) field.select();
}

async function press(button) {
  const { action, tab, at, move } = button.dataset;
  if (tab) return go({ tab, at: at ?? lastPlaces[tab] ?? "" });
  if (at || move) return go(at ? { at } : { move });
  if (action === "undo") return undo();
  if (!(await saveFields())) return false;
  if (action !== "add-item") return enter(button, {});
  const [points, comment] = [element("new-points"), element("new-comment")];
  if (!(await enter(button, { value: points.value, comment: comment.value }))) return false;
  points.value = comment.value = "";
  document.activeElement.blur();
  return true;
}

async function undo() {
  if (!(await saveFields())) return false;
  document.activeElement.blur();
  const answer = await ask("entries", {}, { action: "undo" });
  show(answer);
  return answer.status === 200;
}

view.addEventListener("click", (event) => {
  // After a click with the mouse, Enter must move on and not repeat the click.
  if (event.detail) event.target.closest("button, summary, a")?.blur();
  const button = event.target.closest("button");
  if (button) beforeMoreKeys(() => button.isConnected && press(button));
});
view.addEventListener("focusin", () => (visit = crypto.randomUUID()));
view.addEventListener("focusout", (event) => isField(event.target) && inTurn(saveFields));
view.addEventListener("input", ({ target: field }) => {
  clearTimeout(typingTimer);
  field.visit = `${visit} ${field.id} ${place.at}`;
  field.isRetyped = field.hasAttribute("data-flagged");
  if (field.matches("textarea, #mark")) typingTimer = setTimeout(() => inTurn(saveFields), TYPING_PAUSE_MS);
});
element("hide").addEventListener("change", ({ target: { checked } }) => beforeMoreKeys(() => go({ hide: checked })));
element("together").addEventListener("change", ({ target: { checked } }) => beforeMoreKeys(() => go({ apart: !checked })));
element("find").addEventListener("input", ({ target }) => inTurn(() => target.value === place.find || go({ find: target.value })));
addEventListener("beforeunload", (event) => unsavedFields().length && event.preventDefault());

async function poll() {
  const wasBroken = !stamp;
  const answer = await ask("view", { stamp });
  // A refusal stays in view until the TA's next step.
  show(answer.status === 200 && !wasBroken ? { ...answer, message: undefined } : answer);
}

inTurn(poll);
setInterval(() => waiting || inTurn(poll), POLL_MS);
