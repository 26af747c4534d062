// Moves each step slider, whose frames are all in the page, and marks the frame's lines in the editor.
// A cause that has no steps is a stepper with no slider.
{
  const editor = () => document.querySelector("#workbench [name=code]");
  const tidy = (code) => code.replace(/[ \t\r]+$/gm, "").trimEnd();
  const isInEditor = (stepper) => editor() && tidy(editor().value) === tidy(stepper.dataset.code);
  let active = null; // the slider that was moved last, or else the one that came last

  function mark(reveal) {
    for (const stepper of document.querySelectorAll(".stepper")) {
      stepper.querySelector(".step-other-code").hidden = !editor() || isInEditor(stepper);
    }
    const isMarked = active?.isConnected && !active.closest("details:not([open])") && isInEditor(active);
    const marks = isMarked ? JSON.parse((active.querySelector(".step-caption.shown") ?? active).dataset.marks) : [];
    document.dispatchEvent(new CustomEvent("mark-lines", { detail: { group: "steps", reveal, marks } }));
  }

  function show(stepper, index) {
    const slider = stepper.querySelector("[type=range]");
    slider.value = index; // which keeps it in range
    for (const part of stepper.querySelectorAll("[data-frames]")) {
      part.classList.toggle("shown", part.dataset.frames.split(" ").includes(slider.value));
    }
    const caption = stepper.querySelector(".step-caption.shown").textContent;
    slider.setAttribute("aria-valuetext", caption.replace(/\s+/g, " ").trim());
    const back = stepper.querySelector("[data-go]");
    if (back) back.hidden = back.dataset.go === slider.value;
    active = stepper;
    mark(true);
  }

  function start() {
    for (const stepper of document.querySelectorAll(".stepper:not(.is-live)")) {
      stepper.classList.add("is-live");
      const slider = stepper.querySelector("[type=range]");
      active = stepper;
      if (slider) show(stepper, slider.value);
      else mark(true);
    }
    mark(false);
  }

  // Asks for a Run's steps, and waits for them while that Run's result is in the page.
  async function find(form) {
    const { id } = form.closest(".run-steps");
    const part = () => document.getElementById(id);
    let request = { method: "POST", body: new FormData(form) };
    for (let wait = 300; part(); wait = Math.min(wait * 1.4, 4000)) {
      const response = await margem.request(form.action, request).catch(() => null);
      const html = response?.ok ? await response.text().catch(() => "") : "";
      if (html.includes(id)) {
        if (request.method) margem.expire(id);
        margem.show(html);
        if (part()?.dataset.state !== "pending") return part()?.scrollIntoView({ block: "start" });
        request = {};
      } else if (form.isConnected) {
        form.querySelector("[role=status]").textContent = form.dataset.failed;
        return;
      } else if (response?.status < 500 && !response.ok) {
        return part()?.replaceChildren(form); // the Run was replaced from another tab
      }
      await margem.sleep(wait);
    }
  }

  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-find-step]")) return;
    event.preventDefault();
    find(event.target);
  });
  document.addEventListener("input", ({ target }) => {
    if (target === editor()) mark(false);
    else if (target.matches(".stepper [type=range]")) show(target.closest(".stepper"), target.value);
  }, true);
  document.addEventListener("click", ({ target }) => {
    const button = target.closest(".stepper :is([data-move], [data-go])");
    if (!button) return;
    const stepper = button.closest(".stepper");
    const slider = stepper.querySelector("[type=range]");
    const { go, move } = button.dataset;
    if (go) slider.focus(); // the button is about to go
    show(stepper, go ?? slider.valueAsNumber + Number(move));
    if (move) document.getElementById("announcer").textContent = slider.getAttribute("aria-valuetext");
  });
  document.addEventListener("toggle", ({ target }) => {
    if (target.id !== "steps") return;
    if (target.open) active = target.querySelector(".stepper");
    mark(target.open);
  }, true);
  document.addEventListener("margem:shown", start);
  start();
}
