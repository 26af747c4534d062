// The workbench's page: the choice of a file, sending with no network,
// and moving between the statement and the code on a phone.
{
  const form = document.getElementById("workbench");
  const { file } = form.elements;
  const chosen = document.getElementById("chosen-file");

  function showFile() {
    chosen.hidden = !file.value;
    chosen.querySelector("strong").textContent = file.files[0]?.name ?? "";
    form.querySelector(".code-box").inert = !chosen.hidden;
  }

  if (file) {
    form.classList.add("has-script");
    file.addEventListener("change", showFile);
    addEventListener("pageshow", showFile);
    chosen.querySelector("[type=button]").addEventListener("click", () => {
      file.value = "";
      showFile();
      ace.edit("editor").focus();
    });
  }

  // With no network, the browser would put its error page in this one's place. The code waits here instead, as it was.
  const isCutOff = () => !navigator.onLine || !margem.isReachable;
  const probe = () => margem.request(form.dataset.probe).then(margem.isFromServer, () => false);
  const send = document.getElementById("send-button");
  send?.addEventListener("click", async (event) => {
    // The click that ends the wait, below, is not trusted.
    if (!event.isTrusted || !(isCutOff() || form.dataset.sending)) return;
    event.preventDefault();
    if (form.dataset.sending) return;
    form.dataset.sending = "true";
    ace.edit("editor").setReadOnly(true);
    while (!(await probe())) {
      margem.say(form, "retrying");
      await margem.sleep(2000);
    }
    delete form.dataset.sending;
    ace.edit("editor").setReadOnly(false);
    send.click();
  });

  // The statement is long, so its link leads back to where the reading stopped.
  const statement = document.getElementById("statement");
  let readAt = null;
  document.querySelector(".workbench-tabs").addEventListener("click", (event) => {
    const { top, bottom } = statement.getBoundingClientRect();
    const isReading = top < 0 && bottom > innerHeight / 2;
    if (event.target.hash !== "#statement") {
      if (isReading) readAt = scrollY;
    } else if (readAt !== null && !isReading) {
      event.preventDefault();
      scrollTo(0, readAt);
    }
  });
}
