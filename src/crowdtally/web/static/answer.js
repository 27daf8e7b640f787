// Keeping an answer safe: a draft in the browser until the server has stored it.

const PREFIX = "crowdtally-draft:";
const KEEP_MS = 7 * 24 * 3600 * 1000;
const TIMEOUT_MS = 20_000;
const LONGEST_WAIT_MS = 15_000;
const REFUSED = { message: "The server refused the answer." };

/** Where a browser refuses storage, work goes on with the draft in the page alone. */
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

/**
 * Bring the page's answer form to life. Each kind's `editor.js` calls this with its class:
 *   new Editor(form, restored, keep)  shows `restored`, an earlier draft, or else the form's own
 *                                     start, and calls `keep(draft)` whenever the answer changes.
 *                                     It keeps the form's fields and its submit button up to date.
 *   focus()                           puts the focus where work begins.
 */
export function startEditor(Editor) {
  const form = document.querySelector("form[data-draft]");
  const draft = new Draft(form);
  const editor = new Editor(form, draft.read(), (answer) => draft.write(answer));
  sendPatiently(form, draft);
  editor.focus();
}

class Draft {
  constructor(form) {
    this.key = PREFIX + form.dataset.draft;
    withStorage((storage) => {
      for (const key of Object.keys(storage).filter((key) => key.startsWith(PREFIX))) {
        if (Date.now() - JSON.parse(storage[key]).saved > KEEP_MS) storage.removeItem(key);
      }
    });
  }

  read() {
    return withStorage((storage) => JSON.parse(storage[this.key]).answer);
  }

  write(answer) {
    const entry = JSON.stringify({ answer, saved: Date.now() });
    withStorage((storage) => storage.setItem(this.key, entry));
  }

  clear() {
    withStorage((storage) => storage.removeItem(this.key));
  }
}

/** Submit a form until the server answers. It stores an answer once, however often it is sent. */
function sendPatiently(form, draft) {
  const status = form.querySelector("[data-part=status]");

  function setSending(sending) {
    form.classList.toggle("sending", sending);
    for (const card of form.querySelectorAll(".card")) card.inert = sending;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.classList.contains("sending")) return;
    const body = new URLSearchParams(new FormData(form));
    setSending(true);
    let reply;
    for (let wait = 1000; !(reply = await post(form.action, body)); wait *= 2) {
      status.textContent = "No connection. Your answer is kept, and will be sent when it is back.";
      await backOnline(Math.min(wait, LONGEST_WAIT_MS));
    }
    if (reply.next || reply.page) {
      draft.clear();
      return reply.next ? location.replace(reply.next) : show(reply.page);
    }
    const onward = Object.assign(document.createElement("a"), { href: "", textContent: "Reload" });
    status.replaceChildren(`${reply.message} `, onward);
    setSending(false);
  });

  onShortcut(form, (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.querySelector("[data-part=submit]").click();
  });
}

/** Hear keys pressed anywhere in the page, for as long as the form's answer can change. */
export function onShortcut(form, listener) {
  document.addEventListener("keydown", (event) => form.matches(".sending") || listener(event));
}

async function post(address, body) {
  try {
    const response = await fetch(address, {
      method: "POST",
      body,
      headers: { Accept: "application/json" },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status >= 500) return null;
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    if (!response.ok) return REFUSED;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.querySelector("main [data-focus]") && { page };
  } catch {
    return null;
  }
}

/** Feedback comes in the reply itself, which spares the worker a round trip for each item. */
function show(page) {
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  scrollTo(0, 0);
  document.querySelector("[data-focus]").focus({ preventScroll: true });
}

function backOnline(longest) {
  return new Promise((resolve) => {
    setTimeout(resolve, longest);
    addEventListener("online", resolve, { once: true });
  });
}
