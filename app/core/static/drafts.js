// Saves typed text in the browser at once, and keeps it there until the server has it.
// `answers/drafts.py` explains the stamps.
{
  const PREFIX = `draft:${document.body.dataset.owner}:`;
  const drafts = new Map(); // by name
  const nameOf = (field) => PREFIX + field.dataset.draft;

  function coversStamp(stamps, stamp) {
    const [writer, count] = stamp.split(".");
    return stamps.split(" ").some((known) => known.startsWith(`${writer}.`) && Number(known.split(".")[1]) >= count);
  }

  // Each page has an entry of its own in the storage, so one tab never overwrites or erases another's text.
  const readEntries = () => margem.stored((storage) => {
    const keys = Object.keys(storage).filter((key) => key.startsWith(PREFIX) && key.endsWith(".json"));
    return keys.map((key) => JSON.parse(storage.getItem(key)));
  }) ?? [];

  function writeEntry({ key, name, url, attempt, text, stamp, stamps }) {
    return margem.stored((storage) => {
      storage.setItem(key, JSON.stringify({ key, name, url, attempt, text, stamp, stamps }));
      return true;
    });
  }

  function eraseEntry({ key, stamp }) {
    margem.stored((storage) => {
      if (JSON.parse(storage.getItem(key))?.stamp === stamp) storage.removeItem(key);
    });
  }

  // Resolves to the reply if the server stored the text, or to null if it refused. Rejects if a retry may work.
  async function post(entry) {
    const { url, text, stamp, stamps, attempt } = entry;
    const body = new URLSearchParams({ text, stamp, stamps, attempt, csrf_token: margem.formToken() });
    const response = await margem.request(url, { method: "POST", body });
    if (response.status >= 500) throw new Error(`status ${response.status}`);
    if (!response.ok || response.redirected) return null;
    eraseEntry(entry);
    return { isAnswered: response.status === 205, conflicts: await response.text() };
  }

  function reloadPanel({ field }) {
    if (!field.isConnected || field.form?.dataset.sending) return;
    margem.expire(field.closest("[data-state]")?.id); // an editor is in no panel, and stays as it is
    margem.refresh().catch(() => null);
  }

  function render({ field, text, stamp, stamps }) {
    if (field.value !== text) field.value = text;
    if (!field.form?.elements.stamps) return;
    field.form.elements.stamp.value = stamp;
    field.form.elements.stamps.value = stamps;
    const counter = field.form.querySelector("[data-limit]");
    if (!counter) return;
    const length = [...text.trim()].length;
    const limit = Number(counter.dataset.limit);
    const { lang } = document.documentElement;
    const format = (message, count) => counter.dataset[message].replace("#", count.toLocaleString(lang));
    if (length > limit) counter.textContent = format("over", length - limit);
    else if (length > 0.8 * limit) counter.textContent = format("left", limit - length);
    else counter.textContent = "";
    counter.classList.toggle("ink-bad", length > limit);
    field.setCustomValidity(length > limit ? counter.textContent : "");
  }

  function showStatus({ field: { form, dataset }, text, stamp, isSaved, isKept }) {
    if (!form || form.dataset.sending) return;
    if (!text.trim() || (!stamp && "notDraft" in dataset)) margem.say(form, "idle");
    else if (isSaved) margem.say(form, "saved");
    else margem.say(form, isKept ? "kept" : "unsaved");
  }

  async function upload(draft) {
    clearTimeout(draft.timer);
    draft.waitingSince = null;
    const sent = { ...draft };
    const isOpen = () => drafts.get(draft.name) === draft;
    try {
      const reply = await post(sent);
      if (reply && isOpen() && draft.stamp === sent.stamp) {
        draft.isSaved = true;
        const box = draft.field.form?.querySelector(".conflicts");
        if (reply.isAnswered || (reply.conflicts && !box)) reloadPanel(draft);
        else if (box && box.shown !== reply.conflicts && !draft.field.form.dataset.sending) {
          box.innerHTML = box.shown = reply.conflicts; // not again, or a button would vanish under a click
        }
      }
    } catch {
      if (isOpen()) uploadSoon(draft, 5000);
    }
    if (isOpen()) showStatus(draft);
  }

  function uploadSoon(draft, delay) {
    clearTimeout(draft.timer);
    draft.waitingSince ??= performance.now();
    draft.timer = setTimeout(upload, performance.now() - draft.waitingSince > 10000 ? 0 : delay, draft);
  }

  // Uploads what another page of this course could not. The server keeps it beside any newer text.
  async function uploadLeftover(entry) {
    try {
      if ((await post(entry)) && drafts.has(entry.name)) reloadPanel(drafts.get(entry.name));
    } catch {
      setTimeout(uploadLeftover, 5000, entry);
    }
  }

  function recordChange(draft, text) {
    const { form } = draft.field;
    if (draft.isSaved && form && !form.dataset.sending) margem.say(form, "idle"); // "saved" is no longer true
    eraseEntry(draft);
    if (!draft.changes) draft.stamps += ` ${draft.stamp}`; // that of an earlier page, whose text this one took over
    draft.changes += 1;
    draft.stamp = `${draft.writer}.${draft.changes}`;
    draft.key = `${draft.name}:${draft.writer}.json`;
    draft.text = text;
    draft.isSaved = false;
    draft.isKept = writeEntry(draft);
    render(draft);
    uploadSoon(draft, 1500);
  }

  // Returns a draft for the text that the server put in the field, or for an entry in the storage that grew from it.
  // A text that the student asked to open is `data-chosen`, and stays.
  function startDraft(field) {
    const name = nameOf(field);
    const { draftUrl: url, stamp: shown = "", replaced = "" } = field.dataset;
    const writer = Math.random().toString(36).slice(2, 12);
    const draft = { name, url, writer, changes: 0, text: field.value, stamp: "", stamps: shown, isSaved: true };
    const entry = readEntries().find((entry) => {
      const isAhead = !shown || !field.value.trim() || coversStamp(`${entry.stamp} ${entry.stamps}`, shown);
      return entry.name === name && isAhead && !coversStamp(replaced, entry.stamp) && !("chosen" in field.dataset);
    });
    return entry ? { ...draft, ...entry, isSaved: false, isKept: true } : draft;
  }

  // Takes charge of a field that has just been drawn. What was typed here stays in it, unless it has been replaced.
  function attachDraft(field) {
    const { attempt, held = "", replaced = "" } = field.dataset;
    let draft = drafts.get(nameOf(field));
    clearTimeout(draft?.timer);
    if (draft?.stamp && draft.stamp === field.dataset.stamp) {
      draft.isSaved = true; // it came with a Send that was refused
      eraseEntry(draft);
    }
    const staysOpen = draft?.stamp && !coversStamp(replaced, draft.stamp) && !(field.readOnly && draft.isSaved);
    if (!staysOpen) draft = startDraft(field);
    Object.assign(draft, { field, attempt, isLeft: false });
    if (held && !draft.stamps.includes(held)) draft.stamps += ` ${held}`;
    drafts.set(draft.name, draft);
    if (!draft.isSaved && draft.text.trim()) field.closest("[hidden]")?.removeAttribute("hidden");
    render(draft);
    showStatus(draft);
    // The reply also says which drafts are in conflict with this one, as the page does only for its own text.
    if (!draft.isSaved || (draft.stamp && draft.stamp !== field.dataset.stamp)) upload(draft);
  }

  const isUnsent = ({ field, text }) => text.trim() && field.dataset.home && !field.form.dataset.sending;

  // Shows a bar that leads back to an unsent answer while its Send button is out of sight.
  function updateUnsentBar() {
    const bar = document.getElementById("unsent-bar");
    if (!bar) return;
    const unseen = [...drafts.values()].filter(isUnsent).find(({ field }) => {
      const { top, bottom } = field.form.querySelector("button").getBoundingClientRect();
      const isOffScreen = top < 0 || bottom > innerHeight;
      return isOffScreen && field.isConnected && !field.dataset.held && field !== document.activeElement;
    });
    bar.hidden = !unseen;
    bar.onclick = () => {
      unseen.field.focus({ preventScroll: true });
      unseen.field.scrollIntoView({ block: "center" });
    };
  }

  function scanPage() {
    for (const field of document.querySelectorAll("textarea[data-draft]:not([data-restored])")) {
      field.dataset.restored = "";
      attachDraft(field);
    }
    for (const draft of drafts.values()) {
      if (draft.field.isConnected || draft.isLeft || !isUnsent(draft)) continue;
      draft.isLeft = true;
      const notice = document.getElementById("left-unsent").content.cloneNode(true);
      notice.querySelector("a").href = draft.field.dataset.home;
      document.getElementById("earlier")?.after(notice);
    }
    updateUnsentBar();
  }

  addEventListener("DOMContentLoaded", () => {
    scanPage();
    for (const entry of readEntries()) {
      if (entry.url && drafts.get(entry.name)?.key !== entry.key) uploadLeftover(entry);
    }
  });
  document.addEventListener("margem:shown", scanPage);
  for (const type of ["scroll", "focusin", "focusout"]) addEventListener(type, () => requestAnimationFrame(updateUnsentBar));
  addEventListener("input", ({ target: field }) => {
    const draft = field.dataset.draft && drafts.get(nameOf(field));
    if (draft) recordChange(draft, field.value);
  });
  function uploadUnsaved() {
    for (const draft of drafts.values()) if (!draft.isSaved) upload(draft);
  }
  document.addEventListener("visibilitychange", () => document.hidden && uploadUnsaved());
  document.addEventListener("margem:save-drafts", uploadUnsaved);
  document.addEventListener("margem:sent", ({ detail: form }) => {
    const field = form.querySelector("[data-draft]");
    const draft = field && drafts.get(nameOf(field));
    // It may have been typed on since, if the panel was drawn again while the Send waited for the network.
    if (!draft || draft.stamp !== form.elements.stamp.value) return;
    clearTimeout(draft.timer);
    eraseEntry(draft);
    drafts.delete(draft.name);
    updateUnsentBar();
  });
}
