// Puts Ace in the place of the workbench's textarea. The textarea still holds the code, for the form and `drafts.js`.
{
  const form = document.getElementById("workbench");
  const field = form.elements.code;
  const box = document.getElementById("editor");
  const messages = JSON.parse(box.dataset.messages);
  const { Range } = ace.require("ace/range");

  ace.config.set("useStrictCSP", true); // its styles come from ace.css
  ace.config.setMessages({ ...ace.require("ace/lib/default_english_messages").defaultEnglishMessages, ...messages });
  field.hidden = true;
  for (const part of form.querySelectorAll("#editor, .code-keys, .code-hint")) part.hidden = false;

  const editor = ace.edit(box, {
    value: field.value,
    mode: "ace/mode/python",
    theme: { cssClass: "ace-margem" },
    newLineMode: "unix",
    wrap: true,
    showPrintMargin: false,
    showFoldWidgets: false,
    enableKeyboardAccessibility: true,
    textInputAriaLabel: field.getAttribute("aria-label"),
  });
  const { session, renderer } = editor;
  editor.commands.removeCommands(["showSettingsMenu", "openCommandPalette", "goToNextError", "goToPreviousError"]);
  editor.commands.bindKey("Ctrl-L|Command-L", null); // the browser's address bar
  renderer.setScrollMargin(8, 8);
  // The gutter has no controls, so it is no stop for the keyboard.
  renderer.$gutter.removeAttribute("tabindex");
  renderer.$gutter.setAttribute("aria-hidden", "true");
  // Ace does not translate its menu for touch screens.
  new MutationObserver(() => {
    for (const button of box.querySelectorAll(".ace_mobile-button")) {
      const label = messages[button.getAttribute("action")];
      if (label && button.textContent !== label) button.textContent = label;
    }
  }).observe(box, { childList: true, subtree: true });

  // One edit can be many changes, such as indenting a block, and is passed on once.
  session.on("change", () => queueMicrotask(() => {
    if (field.value === editor.getValue()) return;
    field.value = editor.getValue();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }));
  editor.on("blur", () => document.dispatchEvent(new Event("margem:save-drafts")));

  // By now `drafts.js` may have put back code that only this browser had.
  addEventListener("DOMContentLoaded", () => {
    if (field.value === editor.getValue()) return;
    for (const group of [...groups.keys()]) setMarks(group, []);
    session.setValue(field.value);
  });

  const keys = form.querySelector(".code-keys");
  keys.addEventListener("mousedown", (event) => event.preventDefault()); // a phone's keyboard stays open
  keys.addEventListener("click", ({ target }) => {
    const key = target.closest("button");
    if (!key) return;
    editor.focus();
    editor.execCommand(key.dataset.command, key.dataset.command === "insertstring" ? key.textContent : {});
  });

  // On a laptop the buttons float over the foot of the editor until the page is scrolled.
  editor.commands.on("afterExec", () => {
    const { row, column } = editor.getCursorPosition();
    const { pageY } = renderer.textToScreenCoordinates(row, column);
    const { top, bottom } = form.querySelector(".code-actions")?.getBoundingClientRect() ?? {};
    const covered = Math.min(pageY + 2 * renderer.lineHeight, box.getBoundingClientRect().bottom) - top;
    if (covered > 0 && bottom >= innerHeight - 1) scrollBy(0, covered);
  });

  // A phone's keyboard covers half of the screen. The keys and the cursor stay in the other half.
  visualViewport.addEventListener("resize", () => {
    const height = visualViewport.height * visualViewport.scale;
    const hasKeyboard = editor.isFocused() && height < 0.8 * innerHeight;
    box.style.maxHeight = hasKeyboard ? `${height - 2.2 * keys.offsetHeight}px` : "";
    if (!hasKeyboard) return;
    keys.scrollIntoView();
    editor.resize();
    renderer.scrollCursorIntoView();
  });

  // Marked lines, by group. An anchor keeps each with its line as the code is edited.
  const groups = new Map();
  let widgets = [];

  function setMarks(group, marks) {
    for (const { marker, anchor } of groups.get(group) ?? []) {
      session.removeMarker(marker);
      anchor.detach();
    }
    const inCode = marks.filter(({ line }) => line >= 1 && line <= session.getLength());
    groups.set(group, inCode.map(({ line, kind, text }) => {
      const anchor = session.doc.createAnchor(line - 1, Math.max(session.getLine(line - 1).search(/\S/), 0));
      const at = (column) => ({ get row() { return anchor.row; }, column });
      const range = Object.assign(new Range(), { start: at(0), end: at(Infinity) });
      return { kind, text, anchor, marker: session.addMarker(range, `line-mark mark-${kind}`, "fullLine") };
    }));
    showTexts();
  }

  // Shows the marks' texts under their lines. A step has none, or the lines would jump as the slider moves.
  function showTexts() {
    for (const widget of widgets) session.widgetManager.removeLineWidget(widget);
    const byRow = new Map();
    for (const { kind, text, anchor: { row } } of [...groups.values()].flat()) {
      if (!text || kind === "step") continue;
      if (!byRow.has(row)) byRow.set(row, document.createElement("div"));
      const note = Object.assign(document.createElement("p"), { className: `line-note mark-${kind}`, textContent: text });
      byRow.get(row).append(note);
    }
    widgets = [...byRow].map(([row, el]) => session.widgetManager.addLineWidget({ row, el, fixedWidth: true }));
  }

  // A text's height depends on its width, which is known only once it is drawn.
  renderer.on("afterRender", () => {
    const resized = widgets.filter(({ el, h }) => el.isConnected && el.offsetHeight !== h);
    for (const widget of resized) session.widgetManager.onWidgetChanged(widget);
  });

  document.addEventListener("mark-lines", ({ detail: { group, marks, reveal } }) => {
    setMarks(group, marks);
    const row = groups.get(group)[0]?.anchor.row;
    if (reveal && row !== undefined && !(editor.isRowFullyVisible(row) && editor.isRowFullyVisible(row + 2))) {
      renderer.scrollToLine(row, true, false);
    }
  });
}
