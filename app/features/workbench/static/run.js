// Runs the workbench's code without leaving the page, and marks its errors in the editor. The server counts a repeated
// Run once, so it is safe to keep trying.
{
  const form = document.getElementById("workbench");
  const button = document.getElementById("run-button");
  const status = () => document.getElementById("run-status");
  let latest = null; // the Run that the page waits for, or shows

  function say(name, text) {
    const { content } = document.getElementById("run-notices");
    const notice = content.querySelector(`[data-says=${name}] > *`).cloneNode(true);
    if (text) notice.lastElementChild.textContent = text;
    status().replaceWith(Object.assign(document.createElement("div"), { id: "run-status" }));
    status().append(notice);
    document.getElementById("announcer").textContent = notice.textContent;
  }

  function markLines(marks) {
    document.dispatchEvent(new CustomEvent("mark-lines", { detail: { group: "run", reveal: true, marks } }));
  }

  // A line is marked only if it is the one that ran: the code may have been edited since, or have come from a file.
  function markErrors() {
    const lines = form.elements.code.value.split("\n");
    const marks = [...document.querySelectorAll(".run-error > [data-line]")].flatMap((error) => {
      const line = Number(error.dataset.line);
      const isSame = lines[line - 1]?.trim() === error.querySelector(".marked")?.textContent.trim();
      return isSame ? [{ line, kind: "error", text: error.dataset.text }] : [];
    });
    markLines(marks);
    return marks.length;
  }

  // Scrolls to an outcome that is out of sight or has marked lines, which on a laptop shows the whole editor too.
  // It never scrolls away from a student who has gone on typing.
  function finish(run) {
    run.isFinished = true;
    const outcome = status().hidden ? document.getElementById("run-result") : status();
    const hasMarks = status().hidden && markErrors();
    const { top } = outcome.getBoundingClientRect();
    const isInSight = top >= 0 && top < innerHeight - 160;
    if ((hasMarks || !isInSight) && form.elements.code.value === run.code) outcome.scrollIntoView({ block: "start" });
  }

  // Shows a reply, or throws if a retry may work.
  async function show(run, response) {
    if (response.status > 500) throw new Error(`status ${response.status}`);
    const html = await response.text();
    if (run !== latest) return;
    const page = new DOMParser().parseFromString(html, "text/html");
    const isOurs = page.getElementById("run-status")?.dataset.state;
    if (!isOurs && response.ok && !response.redirected) throw new Error("a Wi-Fi portal's page");
    margem.expire("run-result");
    if (isOurs) margem.show(html);
    else say("failed", response.status === 413 && page.querySelector("main p")?.textContent);
    if (!status().dataset.progress) finish(run);
  }

  async function follow(run) {
    const { progress, address } = status().dataset;
    const state = () => (run === latest && !run.isFinished ? status().dataset.after ?? "offline" : "");
    await margem.longPoll(state, async (after, request) => {
      try {
        const query = after === null ? "" : `?${new URLSearchParams({ after })}`;
        const now = await (await margem.request(progress + query, {}, request)).text();
        if (run === latest && now !== state()) await show(run, await margem.request(address));
      } catch (error) {
        if (run === latest && after === null && !request.signal.aborted) sayOffline();
        throw error;
      }
    });
  }

  const sayOffline = () => status().querySelector(".tone-wait") || say("offline");

  async function start() {
    const body = new FormData(form);
    const { code, input, call, file } = form.elements;
    const content = JSON.stringify([code.value, input.value, call.value, file.value]);
    if (latest?.content === content && !latest.isFinished) return; // a double click
    const run = (latest = { content, code: code.value });
    markLines([]);
    say("running");
    try {
      await file.files[0]?.slice(0, 1).arrayBuffer(); // a browser will not send a file that was saved again
    } catch {
      say("file");
      return finish(run);
    }
    for (let wait = 1000; run === latest; wait = Math.min(wait * 1.5, 5000)) {
      try {
        await show(run, await margem.request(button.formAction, { method: "POST", body }));
        if (run === latest && !run.isFinished) follow(run);
        return;
      } catch {
        if (run === latest) sayOffline();
        await margem.sleep(wait);
      }
    }
  }

  button?.addEventListener("click", (event) => {
    event.preventDefault();
    start();
  });
  form.addEventListener("keydown", (event) => {
    if (button && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      event.stopPropagation();
      start();
    }
  }, true);
}
