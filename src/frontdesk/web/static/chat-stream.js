// One event stream for all of a visitor's tabs, because a browser opens only six connections to a server.
// The tab that was last opened or looked at holds it, and passes each event on. That needs no Web Lock, which
// plain HTTP does not have, and a tab that a phone has frozen never holds up the one in front.

import { follow, SILENCE_MS } from "./events.js";
import { currentSecret, owner } from "./visitor.js";

/** Like `follow`. Returns a function with which this tab takes the stream, to catch up on what it has missed. */
export function followTogether(open, handlers) {
  const tabs = channel();
  let holding;
  let latestClaim = 0;
  let watchdog;

  const tell = (news) => tabs?.postMessage({ secret: currentSecret(), claim: latestClaim, ...news });

  function take() {
    if (holding) return;
    clearTimeout(watchdog);
    holding = new AbortController();
    latestClaim = Math.max(Date.now(), latestClaim + 1) + Math.random(); // The fraction settles a tie.
    tell({});
    const passOn = (name) => (value) => {
      tell({ name, value });
      handlers[name](value);
    };
    follow(open, Object.fromEntries(Object.keys(handlers).map((name) => [name, passOn(name)])), holding.signal);
  }

  function letGo() {
    holding?.abort();
    holding = null;
  }

  tabs?.addEventListener("message", ({ data: { secret, claim, leaving, name, value } }) => {
    if (secret !== currentSecret() || claim < latestClaim) return;
    latestClaim = claim;
    letGo();
    clearTimeout(watchdog);
    watchdog = setTimeout(take, leaving ? 0 : SILENCE_MS); // A tab that crashes does not say that it is leaving.
    handlers[name]?.(value);
  });
  addEventListener("pagehide", () => {
    if (holding) tell({ leaving: true });
    letGo();
  });
  addEventListener("pageshow", take);
  document.addEventListener("visibilitychange", () => document.hidden || take());
  take();
  return take;
}

function channel() {
  try {
    return new BroadcastChannel(owner);
  } catch {
    return null; // Some browsers block it together with a frame's storage.
  }
}
