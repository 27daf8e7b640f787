// Sends an answer that was submitted on an earlier page, and to which the server never replied.

import { Submission } from "./submission.js";

const dialog = document.querySelector("dialog.unsent");

async function resend(submission) {
  const status = dialog.querySelector("[role=alert]");
  dialog.addEventListener("close", () => submission.withdraw());
  dialog.showModal();
  const reply = await submission.send(status);
  if (reply.next || reply.page) return location.replace(location.pathname);
  dialog.querySelector("h2").textContent = "Your last answer was not taken";
  dialog.querySelector("button").textContent = "Carry on";
  status.textContent = reply.message;
}

/** Once a backup has been restored, a lease's number may have gone to another item. */
function isOutdated({ action, draft }) {
  const form = document.querySelector("form[data-draft]");
  return form?.action === action && form.dataset.draft !== draft;
}

const submission = Submission.leftBy(dialog.querySelector("form"));
if (submission && isOutdated(submission)) submission.withdraw();
else if (submission) resend(submission);
