// Counts down to the end of an attempt, by the server's time. It checks now and then, since staff can add time.
// It announces "exam:time" when time ends or is added, and "exam:checked" with each reply.
const examClock = (() => {
  const bar = document.getElementById("exam-clock");
  const WARNING = 5 * 60_000;
  let end = Number(bar.dataset.end);
  // The page was made before its first byte arrived. On a slow network, the scripts run much later.
  const sinceArrival = performance.now() - (performance.getEntriesByType("navigation")[0]?.responseStart ?? 0);
  let offset = Number(bar.dataset.now) + sinceArrival - Date.now();
  const clock = { now: () => Math.round(Date.now() + offset), isOver: false, check };

  function tick() {
    const left = Math.max(end - clock.now(), 0);
    const [hours, minutes, seconds] = [3600_000, 60_000, 1000].map((unit) => Math.floor((left + 999) / unit));
    const parts = hours ? [hours, minutes % 60, seconds % 60] : [minutes, seconds % 60];
    const text = parts.map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
    bar.querySelector(".exam-time").textContent = text;
    if (left && left <= WARNING && !("ending" in bar.dataset)) {
      document.getElementById("announcer").textContent = left > WARNING - 5000 ? bar.dataset.soon : "";
    }
    bar.toggleAttribute("data-ending", left <= WARNING);
    if (clock.isOver === !left) return;
    clock.isOver = !left;
    document.getElementById("exam-over").hidden = !clock.isOver;
    document.dispatchEvent(new Event("exam:time"));
    document.dispatchEvent(new Event("margem:save-drafts")); // the code in an exercise's editor
  }

  async function check() {
    const reply = await margem.request(bar.dataset.url).then((response) => response.json()).catch(() => null);
    if (!reply) return;
    // A slow reply would put the clock back, so it is corrected backwards only when it is far out.
    const measured = reply.now - Date.now();
    if (measured > offset || offset - measured > 20_000) offset = measured;
    end = reply.end;
    bar.querySelector("[data-end-text]").textContent = reply.end_text;
    tick();
    document.dispatchEvent(new CustomEvent("exam:checked", { detail: reply }));
  }

  setInterval(tick, 250);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  addEventListener("pageshow", (event) => event.persisted && check());
  addEventListener("online", check);
  (async () => {
    for (;;) {
      await margem.sleep(margem.randomBetween(20_000, 40_000));
      if (!document.hidden) await check();
    }
  })();
  return clock;
})();
