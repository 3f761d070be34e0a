import { createDenoiser } from "../package/index.js";

/** @typedef {import("./wav.js").Recording} Recording */

/** @param {Float32Array[]} blocks */
function join(blocks) {
  const samples = new Float32Array(blocks.reduce((sum, block) => sum + block.length, 0));
  blocks.forEach((block, index) => samples.set(block, index * block.length));
  return samples;
}

/** Enhances the microphone live, and records it before and after. */
export class Microphone {
  #context = new AudioContext();
  #monitor = new GainNode(this.#context, { gain: 0 });
  /** @type {MediaStream | undefined} */
  #input;
  /** @type {import("../package/index.js").DenoiserNode | undefined} */
  #denoiser;
  /** @type {Float32Array[][]} */
  #blocks = [[], []];

  /**
   * @param {number} limit
   * @param {(before: Recording, after: Recording) => void} show Gets each block.
   * @param {() => void} onUnplugged
   */
  async start(limit, show, onUnplugged) {
    if (!isSecureContext) throw new Error("a browser gives it only to a page from HTTPS or localhost");
    // While it stands still, so that the denoiser and the recorder start at the same sample.
    const context = this.#context;
    await context.suspend();
    const untouched = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    this.#input = await navigator.mediaDevices.getUserMedia({ audio: untouched });
    this.#input.getAudioTracks()[0].onended = onUnplugged;
    this.#denoiser = await createDenoiser(context, { limit });
    await context.audioWorklet.addModule(new URL("recorder-worklet.js", import.meta.url));
    /** @type {AudioWorkletNodeOptions} */
    const twoInputs = { numberOfInputs: 2, channelCount: 1, channelCountMode: "explicit", outputChannelCount: [1] };
    const recorder = new AudioWorkletNode(context, "recorder", twoInputs);
    recorder.port.onmessage = (/** @type {MessageEvent<Float32Array[]>} */ { data }) => {
      if (this.#input === undefined) return;
      data.forEach((block, side) => this.#blocks[side].push(block));
      show({ audio: [data[0]], rate: context.sampleRate }, { audio: [data[1]], rate: context.sampleRate });
    };

    const source = context.createMediaStreamSource(this.#input);
    source.connect(recorder, 0, 0);
    source.connect(this.#denoiser).connect(recorder, 0, 1).connect(context.destination);
    this.#denoiser.connect(this.#monitor).connect(context.destination);
    await context.resume();
  }

  /**
   * @param {number} limit
   * @param {boolean} isAudible
   */
  adjust(limit, isAudible) {
    if (this.#denoiser) this.#denoiser.limit.value = Math.min(limit, this.#denoiser.limit.maxValue);
    this.#monitor.gain.value = isAudible ? 1 : 0;
  }

  /**
   * Lets go of the microphone, and gives the recording before and after, lined up.
   * @returns {Recording[]}
   */
  stop() {
    for (const track of this.#input?.getTracks() ?? []) track.stop();
    this.#input = undefined;
    this.#context.close();
    const [before, delayed] = this.#blocks.map(join);
    const after = delayed.subarray(this.#denoiser?.delay);
    return [before.subarray(0, after.length), after].map((samples) => ({
      audio: [samples],
      rate: this.#context.sampleRate,
    }));
  }
}
