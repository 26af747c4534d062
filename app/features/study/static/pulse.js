// Watches the course's counter, and brings the page up to date when it moves. The request waits at the server until
// then. Where it cannot, or fails, the page asks every second or two.
{
  const shown = () => document.getElementById("pulse").dataset;
  const randomBetween = (least, most) => least + Math.random() * (most - least);
  let request = new AbortController();
  let after = null; // the counter that the pending request was sent with
  let mayWait = true;

  // A browser has six connections to a host, so only the tab that was last looked at keeps one waiting.
  const tabs = window.BroadcastChannel && new BroadcastChannel("pulse");
  const claim = () => {
    if (document.hidden) return request.abort();
    mayWait = true;
    tabs?.postMessage("");
  };
  tabs?.addEventListener("message", () => {
    mayWait = false;
    request.abort();
  });
  document.addEventListener("visibilitychange", claim);
  addEventListener("focus", claim);
  claim();

  // A request that was sent over a network that has gone is never answered.
  for (const change of ["online", "offline"]) addEventListener(change, () => request.abort());
  document.addEventListener("margem:shown", () => shown().state !== after && request.abort());

  // Shows the page that came with the counter: a whole pause, or the questions of a round that has just opened.
  function showSharedPage(html) {
    const page = new DOMParser().parseFromString(html, "text/html");
    const vote = page.querySelector("[data-vote-in]");
    if (vote && vote.dataset.voteIn !== document.getElementById("live-page").dataset.state) return;
    if (vote && document.querySelector("#live-page [data-turn] form[data-send]:not([data-sent])")) return;
    for (const field of page.querySelectorAll("[name=csrf_token]")) field.setAttribute("value", margem.formToken());
    margem.show(page.body.innerHTML);
  }

  async function poll(waits) {
    const ticket = document.querySelector("[data-ticket]")?.dataset.ticket ?? "";
    const query = waits ? `?${new URLSearchParams({ after, ticket })}` : "";
    const response = await margem.request(shown().pulse + query, {}, request);
    const [, version, page] = (await response.text()).match(/^(\d+)(?:\n([^]*))?$/);
    if (page) showSharedPage(page);
    if (version === shown().state) return;
    await margem.sleep(randomBetween(0, 800)); // the whole hall is about to ask
    await margem.refresh();
  }

  (async () => {
    for (let hasFailed = false; ; ) {
      while (document.hidden) {
        await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
      }
      const waits = mayWait && !hasFailed;
      const began = performance.now();
      request = new AbortController();
      after = shown().state;
      try {
        await poll(waits);
        margem.connected(true);
        hasFailed = false;
      } catch {
        // A proxy may cut a request that waits, so it takes a plain one to tell that the network is away.
        hasFailed = !request.signal.aborted || performance.now() - began > 19000;
        if (hasFailed && !waits) margem.connected(false);
      }
      const isIdle = shown().state === after && !request.signal.aborted;
      const idleDelay = isIdle ? began + randomBetween(1300, 1900) - performance.now() : 0;
      await margem.sleep(Math.max(randomBetween(100, 500), idleDelay));
    }
  })();
}
