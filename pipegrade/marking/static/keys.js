// The keyboard. What a key means depends on where the keys before it have led, so while the server
// has not answered one, the next are held, and then played in order.

const MOVES = { j: "next", ArrowRight: "next", k: "previous", ArrowLeft: "previous", n: "open", Enter: "open" };
const FIELDS = {
  m: () => element("mark") ?? element("group-total"),
  c: () => element("comment") ?? element("group-comment"),
  r: () => element("new-points"),
  "/": () => element("find"),
};
const HELD_KEYS = ["Enter", "Escape", "Backspace", "ArrowLeft", "ArrowRight"];
const isTextField = (node) => node.matches("textarea, input:not([type=checkbox])");

const held = [];
let holding = 0;

function beforeMoreKeys(action) {
  holding += 1;
  inTurn(async () => {
    try {
      if ((await action()) === false && held.splice(0).length) {
        say(`${element("message").textContent} What you typed after that was left out.`.trim());
      }
    } finally {
      holding -= 1;
      playHeld();
    }
  });
}

function playHeld() {
  while (held.length && !holding) {
    const stroke = held.shift();
    const field = document.activeElement;
    if (!onKey(stroke) && isTextField(field)) typeInto(field, stroke);
  }
}

// Does what the browser would have done with a key that was held.
function typeInto(field, { key, text, isUndo }) {
  if (isUndo) document.execCommand("undo");
  else if (key === "Backspace") document.execCommand("delete");
  else if (key === "Enter") document.execCommand("insertLineBreak");
  else if (text) document.execCommand("insertText", false, text);
  else {
    const position = Math.max(0, field.selectionStart + (key === "ArrowLeft" ? -1 : 1));
    field.setSelectionRange(position, position);
  }
}

function stepTab(step) {
  const tabs = [...element("tabs").querySelectorAll("button")];
  return press(tabs.at((tabs.findIndex((tab) => tab.ariaCurrent === "true") + step) % tabs.length));
}

// These three tell whether the key was the page's own.
function onKey(stroke) {
  const field = document.activeElement;
  if (isTextField(field)) return onKeyInField(field, stroke);
  if (stroke.isUndo) beforeMoreKeys(undo);
  else return onHotkey(stroke);
  return true;
}

function onKeyInField(field, { key, isShifted, isUndo }) {
  // In a field that is being typed in, the browser undoes the typing.
  const isBeingTypedIn = field.visit?.startsWith(visit) || !isField(field);
  if (isUndo && !isBeingTypedIn) {
    beforeMoreKeys(undo);
  } else if (key === "Escape") {
    if (field.matches("input") && isField(field)) field.value = field.dataset.before;
    field.isRetyped = false;
    field.blur();
  } else if (key !== "Enter" || isShifted) {
    return false;
  } else if (field.id === "new-points") {
    focusOn(element("new-comment"));
  } else if (field.id === "new-comment") {
    beforeMoreKeys(() => press(element("add-item")));
  } else if (field.id === "mark" || field.id === "comment") {
    beforeMoreKeys(() => go({ move: "open" }));
  } else {
    field.blur();
  }
  return true;
}

function onHotkey(stroke) {
  if (stroke.key === "Enter" && document.activeElement.matches("button, summary, a")) return false;
  const key = stroke.key.length === 1 ? stroke.key.toLowerCase() : stroke.key;
  const keyed = () => view.querySelector(`button[data-key="${CSS.escape(key)}"]`);
  if (key in MOVES) beforeMoreKeys(() => go({ move: MOVES[key] }));
  else if (key in FIELDS) focusOn(FIELDS[key]());
  else if (key === "[" || key === "]") beforeMoreKeys(() => stepTab(key === "]" ? 1 : -1));
  else if (key === "h") beforeMoreKeys(() => go({ hide: !place.hide }));
  else if (keyed() && !stroke.isRepeat) beforeMoreKeys(() => keyed() && press(keyed()));
  else return false;
  return true;
}

function strokeOf(event) {
  const { key, shiftKey: isShifted, repeat: isRepeat } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && !event.altKey && !isShifted && key.toLowerCase() === "z") return { key: "", isUndo: true };
  // Many characters take AltGr, which Windows reports as Ctrl and Alt, or the Option key of a Mac.
  const isShortcut = event.altKey ? /^([a-z0-9]|.{2,})$/i.test(key) : isCommand;
  if (isShortcut || event.isComposing) return null;
  if (HELD_KEYS.includes(key)) return { key, isShifted, isRepeat };
  return [...key].length === 1 ? { key, text: key, isRepeat } : null;
}

document.addEventListener("keydown", (event) => {
  const stroke = strokeOf(event);
  if (!stroke) return;
  if (holding && !stroke.isRepeat) held.push(stroke);
  if (holding || onKey(stroke)) event.preventDefault();
});

document.addEventListener("paste", (event) => {
  if (!holding) return;
  held.push({ key: "", text: event.clipboardData.getData("text") });
  event.preventDefault();
});
