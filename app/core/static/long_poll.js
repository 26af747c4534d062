// Asks the server again and again whether the page's state has changed. The request waits there until it has. Where it
// cannot, or fails, the page asks every second or two.
//
// `state()` returns the state that the page shows, or nothing when there is no more to wait for.
// `poll(after, controller)` makes one request and brings the page up to date. If `after` is null, it must not wait.
margem.longPoll = async (state, poll) => {
  let request = new AbortController();
  let after = null; // the state that the pending request was sent with
  let mayWait = true;

  // A browser has six connections to a host, so only the tab that was last looked at keeps one waiting.
  const tabs = window.BroadcastChannel && new BroadcastChannel("pulse");
  const claim = () => {
    if (document.hidden) return request.abort();
    mayWait = true;
    if (state()) tabs?.postMessage("");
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
  document.addEventListener("margem:shown", () => state() !== after && request.abort());

  for (let hasFailed = false; state(); ) {
    while (document.hidden) {
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    }
    const waits = mayWait && !hasFailed;
    const began = performance.now();
    request = new AbortController();
    after = state();
    try {
      await poll(waits ? after : null, request);
      margem.connected(true);
      hasFailed = false;
    } catch {
      // A proxy may cut a request that waits, so it takes a plain one to tell that the network is away.
      hasFailed = !request.signal.aborted || performance.now() - began > 19000;
      if (hasFailed && !waits) margem.connected(false);
    }
    const isIdle = state() === after && !request.signal.aborted;
    const idleDelay = isIdle ? began + margem.randomBetween(1300, 1900) - performance.now() : 0;
    await margem.sleep(Math.max(margem.randomBetween(100, 500), idleDelay));
  }
};
