// An answer on its way. A worker's is kept in the browser until the server has replied to it.

import { ask, pause } from "./server.js";
import { Kept } from "./storage.js";

const OWNER = "worker-csrf";
const LONGEST_WAIT_MS = 15_000;

export class Submission {
  #kept;
  #withdrawn = false;

  /** `action` names the lease, so the answer can reach no other item. `draft` names its draft. */
  constructor({ action, draft, fields }) {
    this.action = action;
    this.draft = draft;
    this.fields = new URLSearchParams(fields);
    const owner = this.fields.get(OWNER);
    this.#kept = owner ? new Kept(`unsent:${owner}:${action}`) : null;
  }

  /** The answer that a form holds. */
  static of(form) {
    const fields = new FormData(form);
    return new Submission({ action: form.action, draft: form.dataset.draft, fields });
  }

  /** An answer that was left unsent by the worker to whom this form belongs, with its token. */
  static leftBy(form) {
    const [kept] = Kept.startingWith(`unsent:${form.elements[OWNER].value}:`);
    if (!kept) return null;
    const submission = new Submission(kept.read());
    submission.fields.set("csrf", form.elements.csrf.value);
    return submission;
  }

  /**
   * Send this until the server replies. It stores an answer once, however often it is sent.
   * The reply has `next` or `page` if it was stored, and else a `message`.
   */
  async send(status) {
    const { action, draft, fields } = this;
    const request = { method: "POST", body: fields, headers: { Accept: "application/json" } };
    this.#kept?.write({ action, draft, fields: [...fields] });
    for (let wait = 1000; !this.#withdrawn; wait *= 2) {
      const reply = await ask(action, request);
      if (!reply.trouble) return this.#settle(reply);
      status.textContent = `${reply.trouble} Your answer is kept, and will be sent again.`;
      await pause(Math.min(wait, LONGEST_WAIT_MS));
    }
    return { message: "It was not sent." };
  }

  withdraw() {
    this.#withdrawn = true;
    this.#kept?.clear();
  }

  #settle(reply) {
    if (reply.next || reply.page) new Kept(this.draft).clear();
    // If its worker is signed out, the answer waits for them to come back.
    if (reply.error !== "unknown_token") this.#kept?.clear();
    return reply;
  }
}
