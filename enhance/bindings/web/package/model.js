import { countFrames, fetchWasm, Library, QuellError, toInt, toLimit } from "./library.js";
import { Stream } from "./stream.js";

/**
 * @typedef {object} LoadOptions
 * @property {BufferSource} [model] A file from `quell train`, to use instead of the built-in `live`.
 * @property {BufferSource} [wasm] The bytes of quell.wasm, which is otherwise fetched from beside this script.
 */

/**
 * @typedef {object} EnhanceOptions
 * @property {number} [limit] The most to remove, in dB. 0 changes nothing, and Infinity is no limit.
 * @property {boolean} [linkChannels] One mask for all channels, instead of each its own.
 */

/** @param {BufferSource} file */
function bytesOf(file) {
  if (ArrayBuffer.isView(file)) return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  if (file instanceof ArrayBuffer) return new Uint8Array(file);
  throw new QuellError("the model must be a file's bytes, in an ArrayBuffer or a Uint8Array");
}

/** A denoiser's weights. Audio is an array with a Float32Array for each channel, from -1 to 1. */
export class Model {
  #library;
  #model;

  /** @param {LoadOptions} options */
  static async load({ model, wasm } = {}) {
    const library = await Library.load(wasm ?? (await fetchWasm()));
    if (model === undefined) return new Model(library, library.create(library.c.quell_model_built_in));
    const bytes = bytesOf(model);
    return library.borrow(bytes.length, (copy) => {
      new Uint8Array(library.c.memory.buffer).set(bytes, copy);
      const made = library.create((result) => library.c.quell_model_from_memory(copy, bytes.length, result));
      return new Model(library, made);
    });
  }

  /**
   * Use `Model.load`.
   * @param {Library} library
   * @param {number} model
   */
  constructor(library, model) {
    this.#library = library;
    this.#model = model;
  }

  /** The only sample rate that it takes, or null if it takes any. */
  get rate() {
    return this.#library.c.quell_model_rate(this.#model) || null;
  }

  /**
   * A whole recording without its noise, lined up with the input.
   * @param {Float32Array[]} audio
   * @param {number} rate
   * @param {EnhanceOptions} options
   */
  enhance(audio, rate, { limit = Infinity, linkChannels = false } = {}) {
    const library = this.#library;
    const frames = countFrames(audio);
    return library.borrow(4 * frames * audio.length, (samples) => {
      library.write(samples, audio, 0, frames);
      const settings = [toInt("the rate", rate), audio.length, linkChannels ? 1 : 0, toLimit(limit)];
      library.check(library.c.quell_enhance(this.#model, ...settings, samples, frames));
      const enhanced = audio.map(() => new Float32Array(frames));
      library.read(samples, enhanced, 0, frames);
      return enhanced;
    });
  }

  /**
   * Starts a live stream.
   * @param {number} rate
   * @param {number} channels
   * @param {EnhanceOptions} options
   */
  stream(rate, channels = 1, { limit, linkChannels = false } = {}) {
    const library = this.#library;
    const start = linkChannels ? library.c.quell_stream_new_linked : library.c.quell_stream_new;
    const made = library.create((result) =>
      start(this.#model, toInt("the rate", rate), toInt("channels", channels), result),
    );
    const stream = new Stream(library, made, channels);
    try {
      if (limit !== undefined) stream.limit = limit;
    } catch (error) {
      stream.free();
      throw error;
    }
    return stream;
  }
}
