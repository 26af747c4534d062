// Watches the course's counter, and brings the page up to date when it moves.
{
  const shown = () => document.getElementById("pulse").dataset;

  // Shows the page that came with the counter: a whole pause, or the questions of a round that has just opened.
  function showSharedPage(html) {
    const page = new DOMParser().parseFromString(html, "text/html");
    const vote = page.querySelector("[data-vote-in]");
    if (vote && vote.dataset.voteIn !== document.getElementById("live-page").dataset.state) return;
    if (vote && document.querySelector("#live-page [data-turn] form[data-send]:not([data-sent])")) return;
    for (const field of page.querySelectorAll("[name=csrf_token]")) field.setAttribute("value", margem.formToken());
    margem.show(page.body.innerHTML);
  }

  async function poll(after, request) {
    const ticket = document.querySelector("[data-ticket]")?.dataset.ticket ?? "";
    const query = after === null ? "" : `?${new URLSearchParams({ after, ticket })}`;
    const response = await margem.request(shown().pulse + query, {}, request);
    const [, version, page] = (await response.text()).match(/^(\d+)(?:\n([^]*))?$/);
    if (page) showSharedPage(page);
    if (version === shown().state) return;
    await margem.sleep(margem.randomBetween(0, 800)); // the whole hall is about to ask
    await margem.refresh();
  }

  margem.longPoll(() => shown().state, poll);
}
