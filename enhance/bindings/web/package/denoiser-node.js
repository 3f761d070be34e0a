import { fetchWasm, QuellError, toInt } from "./library.js";

/**
 * @typedef {import("./model.js").LoadOptions & import("./model.js").EnhanceOptions & {channels?: number}
 * } DenoiserOptions
 */

/** Web Audio promises no more. */
const MOST_CHANNELS = 32;

/** Workers and Node.js have no Web Audio, yet import this with the rest of the package. */
const WorkletNode = globalThis.AudioWorkletNode ?? Object;

/** Removes noise from what is connected to it, on the audio thread. `createDenoiser` makes one. */
export class DenoiserNode extends WorkletNode {
  /** By how many frames the output trails the input. */
  delay = 0;

  /** The most that is removed, in dB. Its `maxValue` is no limit. */
  get limit() {
    return /** @type {AudioParam} */ (this.parameters.get("limit"));
  }

  /** Ends its work, which would otherwise last as long as its context. */
  close() {
    this.disconnect();
    this.port.postMessage("close");
  }
}

/**
 * Makes a node for `channels` channels, one by default, to which Web Audio mixes its input.
 * @param {BaseAudioContext} context
 * @param {DenoiserOptions} options
 */
export async function createDenoiser(context, { channels = 1, wasm, ...options } = {}) {
  if (toInt("channels", channels) < 1 || channels > MOST_CHANNELS) {
    throw new QuellError(`channels must be from 1 to ${MOST_CHANNELS}, not ${channels}`);
  }
  await context.audioWorklet.addModule(new URL("worklet.js", import.meta.url));
  const node = new DenoiserNode(context, "quell", {
    channelCount: channels,
    channelCountMode: "explicit",
    outputChannelCount: [channels],
    processorOptions: { ...options, wasm: wasm ?? (await fetchWasm()) },
  });
  /** @type {{delay: number, limit: number} | {error: string}} */
  const answer = await new Promise((resolve) => {
    node.port.onmessage = (event) => resolve(event.data);
  });
  if ("error" in answer) throw new QuellError(answer.error);
  node.delay = answer.delay;
  node.limit.value = answer.limit;
  return node;
}
