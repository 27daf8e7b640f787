// Following the job that reads or adds an upload, until there is something new to show.

import { ask, pause } from "./server.js";

const POLL_MS = 400;
const job = document.getElementById("job");
const [bar, status] = job.querySelectorAll("progress, [role=status]");

function show({ task, done, total }) {
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
  status.textContent = total ? `${task}: ${Math.floor((100 * done) / total)}%` : task;
}

async function follow() {
  for (;;) {
    const headers = { Accept: "application/json" };
    const reply = await ask(`${job.dataset.place}/progress`, { headers });
    if (reply.trouble) status.textContent = `${reply.trouble} Trying again.`;
    else if (reply.stage !== job.dataset.stage) return location.replace(job.dataset.place);
    else if (reply.progress) show(reply.progress);
    await pause(POLL_MS);
  }
}

follow();
