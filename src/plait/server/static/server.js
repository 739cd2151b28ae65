// What the server offers, and saying why while that is not known.

import { askForKey, request } from "./api.js";
import { warn, withdraw } from "./banner.js";

const PATIENCE_MS = 10_000;
const RETRY_MS = 3000;

/** Resolves to the answer of `page/settings`, however long that takes. */
export const serverSettings = new Promise(async function connect(resolve) {
  const again = () => connect(resolve);
  const enterKey = async () => ((await askForKey()) ? again() : needKey());
  const needKey = () => warn("The server needs its API key. Until then, you can only correct what is here.",
    { "Enter the key": enterKey }, "server");
  try {
    const options = { signal: AbortSignal.timeout(PATIENCE_MS), mayAskForKey: false };
    resolve(await (await request("page/settings", undefined, options)).json());
    withdraw("server");
  } catch (error) {
    if (error.code === "invalid_api_key") return enterKey();
    const cause = error.name === "TimeoutError" ? "The server is not answering." : error.message;
    warn(`${cause} Trying again.`, {}, "server");
    setTimeout(again, RETRY_MS);
  }
});
