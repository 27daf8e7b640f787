// Sending the files that are picked or dropped, and opening a source's dialog.

const [form, refusal, choosing, sending] = ["upload", "refusal", "choosing", "sending"].map((id) =>
  document.getElementById(id),
);
const [bar, amount, cancel] = sending.querySelectorAll("progress, p, button");
const NO_CONNECTION = "The connection was lost, and nothing was added. Send the files again.";
const UNREADABLE = "The browser could not read those files. Choose them with the button.";
const BY_STATUS = {
  401: "You are signed out. Reload the page, sign in, and send the files again.",
  413: "The server, or a proxy before it, refuses so much at once. Send the files in parts.",
};

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

function show({ busy = false, problem = "" }) {
  [choosing.hidden, sending.hidden] = [busy, !busy];
  [refusal.hidden, refusal.textContent] = [!problem, problem];
}

/** Send pairs of a name and a file. Only XMLHttpRequest tells how much has gone. */
function send(files) {
  if (!sending.hidden || !files.length) return;
  const size = files.reduce((sum, [, file]) => sum + file.size, 0);
  const { maxBytes, maxFiles, tooLarge, tooMany } = form.dataset;
  if (size > maxBytes) return show({ problem: `These are ${megabytes(size)} MB. ${tooLarge}` });
  if (files.length > maxFiles) return show({ problem: tooMany });

  const body = new FormData();
  for (const [name, file] of files) body.append("files", file, name);
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.responseType = "json";
  request.setRequestHeader("Accept", "application/json");
  request.setRequestHeader("X-CSRF-Token", form.elements.csrf.value);
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    amount.textContent = `${megabytes(bar.value * size)} of ${megabytes(size)} MB`;
  };
  request.onload = () => {
    const { status, response } = request;
    if (response?.next) return location.assign(response.next);
    const own = status === 401 ? undefined : response?.message;
    show({ problem: own ?? BY_STATUS[status] ?? `The server refused this, with error ${status}.` });
  };
  request.onerror = () => show({ problem: NO_CONNECTION });
  request.onabort = () => show({});
  cancel.onclick = () => request.abort();
  [bar.value, amount.textContent] = [0, `${megabytes(size)} MB`];
  show({ busy: true });
  request.send(body);
}

/** The names and files in a dropped file or folder. */
async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath, await new Promise(entry.file.bind(entry))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
    found.push(...(await Promise.all(some.map(filesIn))).flat());
    if (found.length > form.dataset.maxFiles) break;
  }
  return found;
}

for (const picker of form.querySelectorAll("[type=file]")) {
  picker.addEventListener("change", () => {
    send([...picker.files].map((file) => [file.webkitRelativePath || file.name, file]));
    picker.value = ""; // So that the same files can be picked again.
  });
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragging");
});
addEventListener("dragleave", () => form.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  const found = [...event.dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()])
    .map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [[file.name, file]]));
  Promise.all(found).then(
    (files) => send(files.flat()),
    () => show({ problem: UNREADABLE }),
  );
});

addEventListener("click", ({ target }) => {
  if (target.dataset.opens) document.getElementById(target.dataset.opens).showModal();
  if ("closes" in target.dataset) target.closest("dialog").close();
});
