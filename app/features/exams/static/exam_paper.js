// Moves between an exam's questions, and saves each change. A change stays on this device until the server has it.
addEventListener("DOMContentLoaded", () => {
  const paper = document.getElementById("paper");

  function showQuestion(number) {
    for (const panel of paper.querySelectorAll("[data-question]")) panel.hidden = panel.dataset.question !== number;
    for (const step of paper.querySelectorAll("nav button")) {
      if (step.value === number) step.setAttribute("aria-current", "true");
      else step.removeAttribute("aria-current");
    }
    const address = new URL(location);
    address.searchParams.set("question", number);
    history.replaceState(null, "", address);
    paper.querySelector(`[data-question="${number}"]`).focus({ preventScroll: true });
    scrollTo({ top: Math.min(scrollY, paper.offsetTop - 100) });
  }

  paper.addEventListener("click", (event) => {
    const button = event.target.closest("button[name=question]");
    if (!button) return;
    event.preventDefault();
    showQuestion(button.value);
  });
  paper.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault(); // it would press Previous
  });

  const status = document.getElementById("saving");
  if (!status) return; // a preview

  const forms = [...paper.querySelectorAll("form[data-typed-at]")];
  const stateNames = document.getElementById("state-names").dataset;
  const unsaved = new Map(); // by form: { fields, typedAt }
  const storageKey = (form) => `exam:${document.body.dataset.owner}:${form.getAttribute("action")}`;
  const answerFields = (form) => [...form.elements].filter((field) => field.matches("input, select, textarea"))
    .filter((field) => !["csrf_token", "shown"].includes(field.name));
  const isTick = (field) => field.matches("[type=radio], [type=checkbox]");
  const latestTypedAt = () => Math.max(0, ...forms.map((form) => Number(form.dataset.typedAt)));
  let timer = null;
  let waitingSince = 0;
  let sending = null;

  function say(message, text = status.dataset[message]) {
    if (status.textContent !== text) status.textContent = text;
    status.dataset.says = message;
  }

  function keep(form) {
    const given = answerFields(form).filter((field) => !isTick(field) || field.checked);
    // Later than anything that this page knows of, whatever the clock says.
    const typedAt = Math.max(examClock.now(), Number(form.dataset.typedAt) + 1);
    const change = { fields: given.map((field) => [field.name, field.value]), typedAt };
    form.dataset.typedAt = typedAt;
    unsaved.set(form, change);
    margem.stored((storage) => storage.setItem(storageKey(form), JSON.stringify(change)));
  }

  function acknowledge(form, change, reply) {
    if (unsaved.get(form) !== change) return;
    unsaved.delete(form);
    margem.stored((storage) => storage.removeItem(storageKey(form)));
    form.dataset.typedAt = Math.max(Number(form.dataset.typedAt), reply.typed_at);
    for (const mark of paper.querySelectorAll(`[data-of="${form.id}"]`)) {
      mark.dataset.answer = reply.state;
      mark.querySelector("[data-name]")?.replaceChildren(stateNames[reply.state]);
    }
  }

  // Returns what to tell the student if the server refused it. Throws if it should be sent again.
  async function send([form, change]) {
    const body = new URLSearchParams([...change.fields, ["typed_at", change.typedAt]]);
    body.set("csrf_token", margem.formToken());
    const response = await margem.request(form.getAttribute("action"), { method: "POST", body, keepalive: true });
    if (response.status >= 500) throw new Error(`status ${response.status}`);
    const reply = await response.json().catch(() => null);
    if (!reply) return ["kept"]; // signed out, or a page of the Wi-Fi's own
    if (response.ok) return acknowledge(form, change, reply);
    if (!reply.is_over) return ["unsaved", reply.problem];
    examClock.check();
    return ["unsaved"];
  }

  async function sendAll() {
    for (let wait = 1000; unsaved.size; ) {
      try {
        const refusal = (await Promise.all([...unsaved].map(send))).find(Boolean);
        if (refusal) return say(...refusal);
      } catch {
        say("retrying");
        await margem.sleep(margem.randomBetween(wait / 2, wait));
        wait = Math.min(wait * 1.5, 3000);
      }
      if (timer) return; // more was typed meanwhile
    }
    say("done");
  }

  function flush() {
    clearTimeout(timer);
    timer = null;
    if (unsaved.size) sending ??= sendAll().finally(() => (sending = null));
    return sending;
  }

  paper.addEventListener("input", ({ target: field }) => {
    if (!forms.includes(field.form)) return;
    keep(field.form);
    if (status.dataset.says !== "retrying") say("sending");
    if (!timer) waitingSince = Date.now();
    clearTimeout(timer);
    // After a pause in typing, and at least every five seconds.
    const pause = field.matches("textarea") ? 1500 : 400;
    timer = setTimeout(flush, Math.min(pause, waitingSince + 5000 - Date.now()));
  });

  document.getElementById("hand-in").addEventListener("submit", async (event) => {
    event.preventDefault();
    await flush();
    if (!unsaved.size) event.target.submit();
  });
  document.addEventListener("visibilitychange", flush);
  addEventListener("beforeunload", (event) => {
    flush();
    if (unsaved.size && !examClock.isOver) event.preventDefault();
  });
  document.addEventListener("exam:time", () => {
    paper.hidden = examClock.isOver;
    flush();
  });
  document.addEventListener("exam:checked", ({ detail: reply }) => {
    if (examClock.isOver) return;
    if (unsaved.size) flush();
    else if (reply.typed_at > latestTypedAt()) location.reload(); // it was answered on another device
  });

  say("idle");
  for (const form of forms) {
    const change = JSON.parse(margem.stored((storage) => storage.getItem(storageKey(form))) ?? "null");
    if (!change) continue;
    unsaved.set(form, change); // even if it is older, so that it is kept as an earlier version
    if (change.typedAt <= Number(form.dataset.typedAt)) continue;
    form.dataset.typedAt = change.typedAt;
    const values = new Map(change.fields);
    for (const field of answerFields(form)) {
      if (isTick(field)) field.checked = values.get(field.name) === field.value;
      else field.value = values.get(field.name) ?? "";
    }
  }
  flush();
});
