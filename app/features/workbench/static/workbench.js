// The workbench's page: the choice of a file, and moving between the statement and the code on a phone.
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
