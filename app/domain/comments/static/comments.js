// Moves the form under the chosen line, saves comments without leaving the page, and marks them in the workbench.
{
  const byId = (id) => document.getElementById(id);
  const chosenLine = () => document.querySelector("[name=line][form=composer]:checked");

  // Puts the element after the line and its comments.
  function placeUnder(line, element) {
    const comments = document.querySelectorAll(`.listing [data-on-line="${line}"]`);
    ([...comments].pop() ?? byId(`line-${line}`)).after(element);
  }

  function placeComposer() {
    if (!chosenLine()) return;
    placeUnder(chosenLine().value, byId("composer"));
    byId("composer").dataset.placed = "";
  }

  function closeComposer() {
    const line = chosenLine();
    if (!line) return;
    line.checked = false;
    line.focus({ preventScroll: true });
  }

  function openComposer() {
    byId("composer").querySelector("textarea").focus({ preventScroll: true });
    byId("composer").scrollIntoView({ block: "nearest" });
  }

  // The arrow keys choose a line too, and must keep the focus there: Enter goes on to the form.
  let isByKeyboard = false;
  addEventListener("pointerdown", () => (isByKeyboard = false));
  addEventListener("keydown", (event) => {
    isByKeyboard = true;
    if (event.key !== "Enter" || !event.target.matches(".code-line input")) return;
    event.preventDefault();
    event.target.click();
    openComposer();
  });

  let pressed; // `event.submitter` is missing before iOS 15.4
  addEventListener("click", (event) => {
    pressed = event.target.closest("button");
    if (event.target.matches(".code-line input")) {
      placeComposer();
      if (!isByKeyboard) openComposer();
    } else if (pressed?.matches("[data-close]")) {
      closeComposer();
    } else if (pressed?.name === "reuse") {
      event.preventDefault();
      const field = pressed.form.querySelector("textarea");
      if (!field.value.includes(pressed.value)) field.value = `${field.value.trim()}\n\n${pressed.value}`.trim();
      field.focus();
    }
  });

  // Takes from the server's listing only the form's subject, new comments and those to reuse, so other typing stays.
  function show(page, form, isSaved) {
    for (const comment of page.querySelectorAll(".comment")) {
      if (!byId(comment.id)) placeUnder(comment.dataset.onLine, comment);
    }
    for (const offered of document.querySelectorAll(".reusable")) {
      offered.replaceWith(page.querySelector(".reusable")?.cloneNode(true) ?? "");
    }
    const { id } = form.closest(".comment, .composer");
    byId(id).replaceWith(page.getElementById(id));
    if (id !== "composer") return byId(id).focus({ preventScroll: true });
    placeComposer();
    if (isSaved) closeComposer();
    else openComposer();
  }

  addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.matches("[data-comment-form]")) return;
    event.preventDefault();
    const field = form.querySelector("textarea");
    if (field.readOnly) return; // it is being sent
    const body = new URLSearchParams(new FormData(form));
    if (pressed?.form === form && pressed.name === "delete") body.set("delete", "");
    field.readOnly = true;
    const response = await margem.request(form.action, { method: "POST", body }).catch(() => null);
    const page = new DOMParser().parseFromString(await response?.text().catch(() => "") ?? "", "text/html");
    if (page.getElementById("composer")) return show(page, form, response.ok);
    // Signed out, or an archived course: let the browser show the page that explains it.
    if (response?.status < 500) form.submit();
    else form.querySelector("[data-failure]").hidden = false;
    field.readOnly = false;
  });

  addEventListener("beforeunload", (event) => {
    const fields = [...document.querySelectorAll("[data-comment-form] textarea")];
    if (fields.some((field) => field.value.trim() !== field.defaultValue.trim())) event.preventDefault();
  });

  // The student may have edited the code since, so a comment follows its line's text, and goes when that does.
  function markWorkbench() {
    const code = document.querySelector("#workbench [name=code]").value.split("\n").map((line) => line.trim());
    const marks = [...document.querySelectorAll("#workbench-comments .quoted-line")].flatMap((quotation) => {
      const { textContent: quoted, parentElement: group } = quotation;
      const isUnmoved = code[group.dataset.line - 1] === quoted;
      const isUnique = code.includes(quoted) && code.indexOf(quoted) === code.lastIndexOf(quoted);
      if (!isUnmoved && !isUnique) return [];
      const line = isUnmoved ? Number(group.dataset.line) : code.indexOf(quoted) + 1;
      return [...group.querySelectorAll(".comment")].map((comment) => {
        const author = comment.querySelector("strong").textContent.trim();
        return { line, kind: "comment", text: `${author}: ${comment.querySelector(".typed").textContent}` };
      });
    });
    document.dispatchEvent(new CustomEvent("mark-lines", { detail: { group: "comments", reveal: false, marks } }));
  }

  placeComposer();
  document.addEventListener("margem:shown", () => byId("composer")?.matches("[data-placed]") || placeComposer());
  if (byId("workbench-comments") && byId("workbench")) {
    markWorkbench();
    byId("workbench").addEventListener("input", markWorkbench);
  }
}
