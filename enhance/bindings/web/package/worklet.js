// The audio thread's half of a DenoiserNode.
import { Model } from "./model.js";

const LARGEST_FLOAT = 3.4028234663852886e38;

class DenoiserProcessor extends AudioWorkletProcessor {
  /** @type {import("./stream.js").Stream | undefined} */
  #stream;
  #limit = NaN;
  #isOpen = true;

  static get parameterDescriptors() {
    return [{ name: "limit", defaultValue: LARGEST_FLOAT, minValue: 0, automationRate: "k-rate" }];
  }

  /** @param {AudioWorkletNodeOptions} options */
  constructor({ channelCount, processorOptions }) {
    super();
    this.port.onmessage = () => this.#close();
    this.#start(channelCount, processorOptions).catch((error) => {
      this.port.postMessage({ error: error.message });
      this.#close();
    });
  }

  /**
   * @param {Float32Array[][]} inputs
   * @param {Float32Array[][]} outputs
   * @param {Record<string, Float32Array>} parameters
   */
  process(inputs, outputs, parameters) {
    if (this.#stream === undefined) return this.#isOpen;
    if (parameters.limit[0] !== this.#limit) this.#stream.limit = this.#limit = parameters.limit[0];
    // An input with nothing playing has no channels. The output, which comes as silence, then stands in for it.
    this.#stream.process(inputs[0].length > 0 ? inputs[0] : outputs[0], outputs[0]);
    return true;
  }

  /**
   * @param {number | undefined} channels
   * @param {import("./denoiser-node.js").DenoiserOptions} options
   */
  async #start(channels, options) {
    this.#stream = (await Model.load(options)).stream(sampleRate, channels, options);
    this.port.postMessage({ delay: this.#stream.delay, limit: Math.min(this.#stream.limit, LARGEST_FLOAT) });
  }

  #close() {
    this.#stream = undefined;
    this.#isOpen = false;
  }
}

registerProcessor("quell", DenoiserProcessor);
