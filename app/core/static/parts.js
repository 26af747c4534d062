// Keeps an open page up to date. A part is an element with an id and a `data-state`; it is replaced only when the
// server's state differs, so whatever is being typed in the others stays untouched.
const margem = {
  sleep: (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds)),
  randomBetween: (least, most) => least + Math.random() * (most - least),
  asked: 0, // the number of the latest request for the page
  shown: 0, // the number of the latest reply that was shown
  isReachable: true, // whether the latest request got a reply
  isFromServer: (response) => response.status <= 500, // above that, a proxy says that the server is away
  connected: (isConnected) => (document.getElementById("offline").hidden = isConnected),
  formToken: () => document.querySelector("[name=csrf_token]").value,
  isTyping: () => document.activeElement.matches(":is(textarea, input[name=typed]):not([readonly])"),

  // Shows one of the form's status messages, such as "saved".
  say(form, message) {
    const status = form.querySelector(".form-status");
    if (!status) return;
    status.textContent = status.dataset[message];
    status.dataset.says = message;
  },

  request(url, options = {}, controller = new AbortController()) {
    setTimeout(() => controller.abort(), 20000); // AbortSignal.timeout is missing before iOS 16
    const reply = fetch(url, { signal: controller.signal, headers: { "X-Requested-With": "fetch" }, ...options });
    reply.then(margem.isFromServer, () => false).then((isReachable) => (margem.isReachable = isReachable));
    return reply;
  },

  // Runs the action on localStorage. Returns null if that is full, forbidden or absent, as in some QR readers.
  stored(action) {
    try {
      return action(localStorage);
    } catch {
      return null;
    }
  },

  // Marks a part so that the next page shown replaces it, whatever its state.
  expire: (id) => document.getElementById(id)?.setAttribute("data-state", "expired"),

  // Replaces the parts that changed. Returns false for a page without parts, such as an error or the sign-in page.
  show(html, order = ++margem.asked) {
    const parts = new DOMParser().parseFromString(html, "text/html").querySelectorAll("[id][data-state]");
    if (order < margem.shown) return true; // overtaken by a later reply
    margem.shown = order;
    for (const part of parts) {
      const present = document.getElementById(part.id);
      if (!present || present.dataset.state === part.dataset.state) continue;
      const focused = present.contains(document.activeElement) && document.activeElement;
      const fresh = document.importNode(part, true);
      present.replaceWith(fresh);
      if (focused) {
        fresh.tabIndex = -1;
        ((focused.id && document.getElementById(focused.id)) || fresh).focus({ preventScroll: true });
      }
      const news = fresh.querySelector("[data-news]");
      if (news) document.getElementById("announcer").textContent = news.textContent;
    }
    document.dispatchEvent(new Event("margem:shown"));
    return parts.length > 0;
  },

  async refresh(url = document.querySelector("[data-source]")?.dataset.source ?? location.href) {
    const order = ++margem.asked;
    const response = await margem.request(url);
    if (response.redirected) return location.assign(response.url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    if (!margem.show(await response.text(), order)) location.reload();
  },
};

// `data-refresh="milliseconds"` asks for the page again, for as long as the attribute is there.
addEventListener("DOMContentLoaded", async () => {
  for (;;) {
    const waiting = document.querySelector("[data-refresh]");
    await margem.sleep(waiting ? Number(waiting.dataset.refresh) : 1500);
    if (!waiting || document.hidden) continue;
    await margem.refresh().then(() => margem.connected(true), () => margem.connected(false));
  }
});

// A figure fails to load while it is being drawn, or with no connection. Until it does, its placeholder shows through
// a blank picture. Any other image is asked for again when the connection is back.
addEventListener("error", async ({ target: image }) => {
  if (!image.matches?.("img")) return;
  const online = new Promise((wake) => addEventListener("online", wake, { once: true }));
  if (!image.matches(".drawing")) return online.then(() => (image.src = image.getAttribute("src")));
  const source = image.previousElementSibling;
  const [src, srcset] = [image.getAttribute("src"), source.srcset];
  const blank = `<svg xmlns="http://www.w3.org/2000/svg" width="440" height="${image.getAttribute("height") ?? 360}"/>`;
  image.src = source.srcset = `data:image/svg+xml,${encodeURIComponent(blank)}`;
  image.dataset.tries = Number(image.dataset.tries ?? 0) + 1;
  await Promise.race([online, margem.sleep(Math.min(image.dataset.tries, 10) * (500 + Math.random() * 1000))]);
  if (image.isConnected) [image.src, source.srcset] = [src, srcset];
}, true);

// On a phone the masthead's tabs scroll sideways.
addEventListener("DOMContentLoaded", () => {
  const tab = document.querySelector(".masthead .tabs [aria-current]");
  if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2;
});

// The next person at this computer must not find these drafts.
addEventListener("submit", ({ target: form }) => {
  if (form.matches("[data-sign-out]")) margem.stored((storage) => storage.clear());
}, true);

addEventListener("click", (event) => {
  const { target } = event;
  const question = target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  const button = target.closest("[data-copy]");
  if (button) {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    // The clipboard API needs HTTPS, which a classroom server may lack.
    if (document.execCommand("copy")) button.textContent = button.dataset.copied;
  }
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
