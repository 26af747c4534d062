// Fits the pause to the projector. What is too long is cut into screens, which the pager, the arrow keys and a
// presenter's remote turn. The text is set a little smaller if that keeps each question on one screen.
{
  const SCALES = [1, 0.95, 0.9, 0.85]; // any smaller cannot be read from the back
  const byId = (id) => document.getElementById(id);
  let fitted = null;
  let current = 0;

  // The screens are CSS columns, with no gap.
  const countScreens = () => Math.round(fitted.scrollWidth / fitted.clientWidth);

  function show(screen) {
    const count = countScreens();
    current = Math.max(0, Math.min(screen, count - 1));
    fitted.scrollLeft = current * fitted.getBoundingClientRect().width;
    const [previous, place, next] = byId("screen-pager").children;
    place.textContent = `${current + 1} / ${count}`;
    previous.disabled = current === 0;
    next.disabled = current === count - 1;
  }

  function keepsQuestionsWhole(scale) {
    fitted.style.fontSize = `${scale}em`;
    return [...fitted.children].every((panel) => panel.getClientRects().length < 2);
  }

  function fit() {
    if (fitted !== byId("screens")) current = 0;
    fitted = byId("screens");
    fitted.parentElement.classList.add("paged");
    byId("screen-pager").hidden = false; // it takes room from the title
    if (!SCALES.some(keepsQuestionsWhole)) fitted.style.fontSize = "";
    byId("screen-pager").hidden = countScreens() === 1;
    show(current);
  }

  fit();
  addEventListener("resize", fit);
  document.addEventListener("load", fit, true); // of an image
  document.fonts.addEventListener("loadingdone", fit);
  document.addEventListener("margem:shown", () => fitted !== byId("screens") && fit());
  addEventListener("click", ({ target }) => {
    const button = target.closest("#screen-pager button");
    if (button) show(current + Number(button.value));
  });
  addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[event.key];
    if (step && !(event.altKey || event.ctrlKey || event.metaKey)) show(current + step);
  });
}
