// Asks for the next step until the wait is over. To reload instead would die with an outage.

import { ask, pause } from "./server.js";

const waiting = document.querySelector("[data-wait]");
const status = waiting.querySelector("[role=status]");

async function isOver() {
  const { page, trouble } = await ask("/work");
  status.textContent = trouble ? `${trouble} This page keeps trying.` : "";
  return !trouble && page?.querySelector("[data-wait]")?.dataset.wait !== waiting.dataset.wait;
}

async function wait() {
  do await pause(1000 * waiting.dataset.seconds);
  while (!(await isOver()));
  location.replace("/work");
}

wait();
