// Scrolls to what the lecture has moved to: a new pause's top, or a new round or its key unless someone is typing.
{
  const turnsByPanel = () =>
    new Map([...document.querySelectorAll("#live-page [data-turn]")].map((panel) => [panel.id, panel.dataset.turn]));
  let lastPage = document.getElementById("live-page");
  let lastTurns = turnsByPanel();
  document.addEventListener("margem:shown", () => {
    const page = document.getElementById("live-page");
    const turns = turnsByPanel();
    const changedId = [...turns.keys()].find((id) => turns.get(id) && turns.get(id) !== lastTurns.get(id));
    if (page !== lastPage) scrollTo({ top: 0, behavior: "instant" });
    else if (changedId && !margem.isTyping()) document.getElementById(changedId).scrollIntoView();
    lastPage = page;
    lastTurns = turns;
  });
}
