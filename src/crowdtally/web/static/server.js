// Asking the server for something, and telling truly why it gave no answer.

const TIMEOUT_MS = 20_000;
const NO_CONNECTION = "No connection to the server.";
const TOO_SLOW = "The server is taking too long to answer.";
const FAULT = "The server has a fault.";
const AWAY = "The server is not available.";

/**
 * Make one request. The reply is the server's JSON, or `{page}`, or `{message}` for a refusal.
 * If it is worth asking again, the reply is `{trouble}`, a sentence that gives the cause.
 */
export async function ask(address, options = {}) {
  try {
    const response = await fetch(address, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
    return await replyIn(response);
  } catch (error) {
    return { trouble: error.name === "TimeoutError" ? TOO_SLOW : NO_CONNECTION };
  }
}

async function replyIn(response) {
  if (response.status === 408) return { trouble: NO_CONNECTION };
  if (response.status === 500) return { trouble: FAULT };
  if (response.status > 500 || response.status === 429) return { trouble: AWAY };
  if (response.headers.get("Content-Type") === "application/json") return response.json();
  if (!response.ok) return { message: `The server refused this, with error ${response.status}.` };
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A network that wants its user to sign in may answer with a page of its own.
  const isOurs = page.querySelector('script[src="/static/page.js"]');
  return isOurs ? { page } : { trouble: NO_CONNECTION };
}

/** Wait for this long, or until the network comes back. */
export function pause(ms) {
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    addEventListener("online", resolve, { once: true });
  });
}
