// Server-sent events over fetch, which unlike EventSource can carry a header.

export const SILENCE_MS = 40_000; // The server speaks every 15 seconds, so this much silence is a dead connection.

/** Follows `open(signal)` until `stop` is aborted, calling `handlers[name](data)` and reconnecting as needed. */
export async function follow(open, handlers, stop) {
  for (let pause = 500; !stop?.aborted; pause = Math.min(pause * 2, 8000)) {
    const connection = new AbortController();
    const close = () => connection.abort();
    stop?.addEventListener("abort", close);
    let watchdog;
    let later; // A crowded server ends the stream, and says in how many seconds to ask again.
    try {
      const response = await open(connection.signal);
      if (!response.ok) throw new Error(response.statusText);
      handlers.connected?.(true);
      pause = 500;
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let buffer = "";
      for (let chunk; !(chunk = await reader.read()).done; ) {
        clearTimeout(watchdog);
        watchdog = setTimeout(close, SILENCE_MS);
        const events = (buffer + chunk.value).split("\n\n");
        buffer = events.pop();
        for (const event of events) {
          const [, name, data] = event.match(/^event: (\w+)\ndata: ([^]*)$/);
          if (name === "later") later = JSON.parse(data);
          handlers[name]?.(JSON.parse(data));
        }
      }
    } catch {
      // Reconnect below, and catch up from where we were.
    }
    clearTimeout(watchdog);
    stop?.removeEventListener("abort", close);
    if (stop?.aborted) return;
    if (!later) handlers.connected?.(false);
    await new Promise((resolve) => setTimeout(resolve, later ? later * 1000 : pause));
  }
}
