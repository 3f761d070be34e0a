// Enhances one recording off the page's thread. A stream can tell its progress, and needs little memory of its own.
import { Model } from "../package/index.js";

/**
 * @param {import("./wav.js").Recording} recording
 * @param {number} limit
 */
async function enhance({ audio, rate }, limit) {
  const stream = (await Model.load()).stream(rate, audio.length, { limit });
  const frames = audio[0].length;
  const delayed = audio.map(() => new Float32Array(frames + stream.delay));
  for (let first = 0; first < frames; first += rate) {
    const second = (/** @type {Float32Array} */ samples) => samples.subarray(first, Math.min(first + rate, frames));
    stream.process(audio.map(second), delayed.map(second));
    postMessage({ progress: first / frames });
  }
  stream.flush().forEach((rest, channel) => delayed[channel].set(rest, frames));
  const enhanced = delayed.map((samples) => samples.subarray(stream.delay));
  postMessage({ audio: enhanced }, { transfer: enhanced.map((samples) => samples.buffer) });
}

onmessage = ({ data }) => enhance(data.recording, data.limit).catch((error) => postMessage({ error: error.message }));
