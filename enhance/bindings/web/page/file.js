/** A browser resamples as it decodes, and does not tell the file's own rate. */
const RATE = 48000;

/**
 * @param {File} file
 * @returns {Promise<import("./wav.js").Recording>}
 */
export async function decode(file) {
  const buffer = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error("it has no sound that this browser can decode, or more than it can hold");
  });
  return { audio: Array.from({ length: buffer.numberOfChannels }, (_, i) => buffer.getChannelData(i)), rate: RATE };
}

/**
 * @param {import("./wav.js").Recording} recording
 * @param {number} limit
 * @param {(progress: number) => void} report
 * @param {AbortSignal} signal
 * @returns {Promise<import("./wav.js").Recording>}
 */
export function enhance(recording, limit, report, signal) {
  const worker = new Worker(new URL("file-worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = () => reject(new Error("the page's worker could not start"));
    worker.onmessage = ({ data }) => {
      if ("progress" in data) report(data.progress);
      else if ("error" in data) reject(new Error(data.error));
      else resolve({ audio: data.audio, rate: recording.rate });
    };
    worker.postMessage({ recording, limit });
  }).finally(() => worker.terminate());
}
