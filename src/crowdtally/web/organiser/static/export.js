// The export page: more reasons for excluding, and a word while a large file is written.

const NOTICE_MS = 8000;
const another = document.getElementById("another");
const preparing = document.getElementById("preparing");

another.addEventListener("click", () => {
  const row = another.previousElementSibling.cloneNode(true);
  for (const input of row.children) input.value = "";
  another.before(row);
  row.firstElementChild.focus();
});

let timer;
for (const link of document.querySelectorAll("[data-slow]")) {
  link.addEventListener("click", () => {
    preparing.textContent = "Preparing your file. With many thousands of records, that can take a minute.";
    clearTimeout(timer);
    timer = setTimeout(() => (preparing.textContent = ""), NOTICE_MS);
  });
}

// On a phone the form is below the diagram, where its refusal would go unseen.
addEventListener("load", () => document.querySelector(".later [role=alert]")?.focus());
