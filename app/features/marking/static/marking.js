// Keys for marking. Each control names its own in `aria-keyshortcuts`, and all of them work without this script.
document.documentElement.classList.add("has-keys");

for (const button of document.querySelectorAll("[data-tick-all]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const boxes = [...(button.closest("section") ?? button.form).querySelectorAll(`[name=${button.dataset.tickAll}]`)];
    const tick = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = tick;
    button.closest("section")?.scrollIntoView({ block: "nearest" });
  });
}

const sheet = document.getElementById("sheet");
sheet?.focus({ preventScroll: true });
sheet?.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target.matches("textarea");
  const hasModifier = event.ctrlKey || event.metaKey;
  // A comment on a line of code has a form of its own.
  if (target.form && target.form.id !== "mark" && key !== "Escape") {
    if (key === "Enter" && hasModifier && isTyping) target.form.querySelector(".btn-primary").click();
    return;
  }
  // A key that is held down must not run through the queue, giving zeros.
  if (event.repeat && !isTyping && key === "Enter") return event.preventDefault();
  if (event.repeat || event.isComposing || event.altKey) return;

  let control;
  if (key === "Enter" && (hasModifier || !target.matches("textarea, a, button, summary"))) {
    event.preventDefault(); // after a conflict there is no such button
    control = document.getElementById("save");
  } else if (key === "Escape") sheet.focus({ preventScroll: true });
  else if (!isTyping && !hasModifier && /^[a-z0-9]$/i.test(key)) {
    control = sheet.querySelector(`[aria-keyshortcuts="${key.toUpperCase()}"]`);
  }
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea")) {
    control.focus();
    control.selectionStart = control.value.length;
  } else control.click();
});
