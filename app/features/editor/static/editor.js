// Saves a draft as it is typed. The server merges the form into the draft, and replies with the page as it then stands.
for (const form of document.querySelectorAll("[data-autosave]")) {
  const status = form.querySelector(".form-status");
  const showStatus = (message) => (status.textContent = status.dataset[message] ?? message);
  const inputOf = (key) => form.querySelector(`[data-field="${CSS.escape(key)}"] :is(textarea, input, select)`);
  const keyOf = (input) => input.closest("[data-field]")?.dataset.field;

  let timer = 0;
  let saving = Promise.resolve();
  let unanswered = null; // the form as it was last sent, until the server replies
  let isChanged = form.querySelector("#saving").dataset.outcome === "unsaved";
  let isSubmitting = false;
  let isLeaving = false;
  let lastTextKey = null;

  // Returns whether the server has taken what was sent.
  async function save() {
    if (isLeaving || !(isChanged || unanswered)) return true;
    // A request whose reply was lost is sent again unchanged. Newer text would seem to conflict with it.
    if (!unanswered) {
      unanswered = new URLSearchParams(new FormData(form));
      isChanged = false;
    }
    let html;
    try {
      const response = await margem.request(form.dataset.autosave, { method: "POST", body: unanswered });
      if (response.status >= 500) throw new Error(`status ${response.status}`);
      html = await response.text();
    } catch {
      showStatus("retrying");
      saveSoon(3000);
      return false;
    }
    unanswered = null;
    const reply = new DOMParser().parseFromString(html, "text/html");
    const outcome = reply.getElementById("saving")?.dataset.outcome ?? "gone";
    const isTaken = outcome === "saved" || outcome === "conflict";
    isChanged ||= !isTaken;
    if (outcome !== "gone") show(reply, html);
    if (isTaken && isChanged) saveSoon(600);
    showStatus(isTaken && isChanged ? "saving" : outcome);
    return isTaken;
  }

  function saveSoon(delay) {
    clearTimeout(timer);
    timer = setTimeout(() => (saving = saving.then(save)), delay);
  }

  function show(reply, html) {
    const fields = form.querySelector("#fields");
    const merged = reply.getElementById("fields");
    const hasSameRows = merged.dataset.layout === fields.dataset.layout;
    const news = reply.getElementById("news");
    if (news.children.length) form.querySelector("#news").replaceChildren(...news.children);
    form.querySelector("#saving").replaceChildren(...reply.getElementById("saving").children);

    // Other people's changes wait while there is newer typing, or a button that names a row by its position.
    if (isChanged || isSubmitting) {
      form.elements.version.value = reply.getElementById("saving").dataset.sentVersion;
      if (hasSameRows && !isSubmitting) margem.show(html);
      return;
    }
    form.elements.version.value = reply.querySelector("[name=version]").value;
    keepingFocus(() => {
      if (!hasSameRows) return replaceFields(fields, merged);
      for (const incoming of merged.querySelectorAll(".is-incoming")) {
        inputOf(incoming.dataset.field).closest("[data-field]").replaceWith(incoming);
      }
    });
    margem.show(html);
  }

  function replaceFields(fields, merged) {
    const unfolded = [...fields.querySelectorAll("details[open] [data-field]")].map(keyOf);
    fields.replaceWith(merged);
    for (const key of unfolded) inputOf(key)?.closest("details")?.setAttribute("open", "");
  }

  // The author stays in the same field, at the same place in it and on the screen.
  function keepingFocus(change) {
    const before = document.activeElement;
    const key = keyOf(before);
    const top = before.getBoundingClientRect().top;
    const { selectionStart, selectionEnd } = before;
    change();
    const after = key && !before.isConnected && inputOf(key);
    if (!after) return;
    if (Number.isInteger(selectionStart)) {
      if (!after.closest(".is-incoming")) after.value = before.value; // with the space that the server trimmed
      after.setSelectionRange(selectionStart, selectionEnd);
    }
    after.focus({ preventScroll: true });
    scrollBy({ top: after.getBoundingClientRect().top - top, behavior: "instant" });
  }

  form.addEventListener("input", ({ target }) => {
    // A table is sent as soon as it is chosen, since any other button would leave it behind.
    if (target.type === "file") return target.nextElementSibling?.click();
    isChanged = true;
    isLeaving = false; // leaving was stopped, or the browser went back to this page
    if (target.matches("[data-resubmit]")) return form.requestSubmit();
    showStatus("saving");
    saveSoon(600);
  });

  // Save first, and stay on the page if that fails: the browser's error page would lose what was typed.
  form.addEventListener("submit", async (event) => {
    if (isLeaving) return;
    event.preventDefault();
    if (isSubmitting) return;
    isSubmitting = true;
    isChanged = true;
    saving = saving.then(async () => (await save()) && save()); // what was unanswered, and then what is newer
    const isSaved = await saving;
    await margem.sleep(0); // a form cannot be submitted during its own submit event
    isSubmitting = false;
    if (!isSaved) return;
    isLeaving = true;
    form.requestSubmit(event.submitter);
  });

  addEventListener("beforeunload", (event) => {
    if (isLeaving || !(isChanged || unanswered)) return;
    saveSoon(0);
    event.preventDefault();
  });

  // A phone may discard a hidden tab with no warning.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) saving = saving.then(save);
  });

  async function insertImage(key, file) {
    const body = new FormData();
    body.append("csrf_token", form.elements.csrf_token.value);
    body.append("file", file);
    const request = margem.request(form.dataset.images, { method: "POST", body });
    const reply = await request.then((response) => response.json()).catch(() => ({}));
    const field = inputOf(key);
    if (!reply.path || !field) return showStatus(reply.problem ?? "unsaved");
    const alternative = (prompt(form.dataset.describe) ?? "").replace(/[[\]\\]/g, "\\$&");
    const gap = field.selectionStart && field.value[field.selectionStart - 1] !== "\n" ? "\n\n" : "";
    field.setRangeText(`${gap}![${alternative}](${reply.path})`, field.selectionStart, field.selectionEnd, "end");
    field.focus();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  for (const type of ["paste", "drop"]) {
    form.addEventListener(type, (event) => {
      const data = event.clipboardData ?? event.dataTransfer;
      const file = [...data.files].find((pasted) => pasted.type.startsWith("image/"));
      // A word processor copies text with a picture of it.
      const isCopiedText = type === "paste" && data.types.includes("text/rtf");
      if (!file || isCopiedText || !event.target.matches("[data-markdown]")) return;
      event.preventDefault();
      insertImage(keyOf(event.target), file);
    });
  }

  const button = form.querySelector(".image-button");
  button.hidden = false;
  form.addEventListener("focusin", ({ target }) => {
    if (target.matches("[data-markdown]")) lastTextKey = keyOf(target);
  });
  button.addEventListener("change", async ({ target }) => {
    const key = lastTextKey ?? keyOf(form.querySelector("[data-markdown]:not([rows='1'])"));
    if (target.files[0]) await insertImage(key, target.files[0]);
    target.value = "";
  });

  // Only once the browser has jumped to the row that was added, which takes the focus away.
  addEventListener("load", () => {
    const target = document.querySelector(":target");
    target?.querySelector("textarea, input.form-control")?.focus({ preventScroll: true });
    if (!target) form.querySelector(".alternative")?.scrollIntoView({ block: "center" });
  });
}

// Warns before leaving a text that is stored only when its form is sent.
for (const field of document.querySelectorAll("[data-warn-unsent]")) {
  let isSent = false;
  field.form.addEventListener("submit", () => (isSent = true));
  addEventListener("beforeunload", (event) => {
    if (field.value.trim() && !isSent) event.preventDefault();
  });
}
