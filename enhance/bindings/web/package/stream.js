import { countFrames, QuellError, toLimit } from "./library.js";

/** One live recording. Each block gives as many frames as it has, `delay` frames late. */
export class Stream {
  #library;
  #stream;
  #channels;
  #block;

  /**
   * Use a model's `stream`.
   * @param {import("./library.js").Library} library
   * @param {number} stream
   * @param {number} channels
   */
  constructor(library, stream, channels) {
    this.#library = library;
    this.#stream = stream;
    this.#channels = channels;
    /**
     * By how many frames the output trails the input. It opens with that much silence.
     * @readonly
     */
    this.delay = library.c.quell_stream_delay(stream);
    // Longer blocks go through in parts. This size also has room for the flush.
    this.#block = library.allocate(4 * this.delay * channels);
  }

  /** The most that is removed, in dB. It may change at any time. */
  get limit() {
    return this.#library.c.quell_stream_limit(this.#handle());
  }

  set limit(decibels) {
    this.#library.check(this.#library.c.quell_stream_set_limit(this.#handle(), toLimit(decibels)));
  }

  /** From 0 to 1, in the latest sound that has been enhanced. */
  get speechProbability() {
    return this.#library.c.quell_stream_speech_probability(this.#handle());
  }

  /**
   * Enhances the next block, of any length, in place unless `output` is given. It allocates nothing.
   * @param {Float32Array[]} input
   * @param {Float32Array[]} output
   */
  process(input, output = input) {
    const frames = countFrames(input);
    if (countFrames(output) !== frames) throw new QuellError("the input and the output differ in length");
    if (input.length !== this.#channels || output.length !== this.#channels) {
      const given = input.length !== this.#channels ? input.length : output.length;
      throw new QuellError(`the stream has ${this.#channels} channels, not ${given}`);
    }
    const stream = this.#handle();
    for (let first = 0; first < frames; first += this.delay) {
      const count = Math.min(frames - first, this.delay);
      this.#library.write(this.#block, input, first, count);
      this.#library.check(this.#library.c.quell_stream_process(stream, this.#block, this.#block, count));
      this.#library.read(this.#block, output, first, count);
    }
  }

  /** Ends the recording: gives its last `delay` frames, and resets. */
  flush() {
    this.#library.check(this.#library.c.quell_stream_flush(this.#handle(), this.#block, this.delay));
    const rest = Array.from({ length: this.#channels }, () => new Float32Array(this.delay));
    this.#library.read(this.#block, rest, 0, this.delay);
    return rest;
  }

  /** Forgets the recording, and keeps the limit. */
  reset() {
    this.#library.check(this.#library.c.quell_stream_reset(this.#handle()));
  }

  /** Gives back its memory, which otherwise stays as long as its model does. */
  free() {
    this.#library.c.quell_stream_free(this.#stream);
    this.#library.c.free(this.#block);
    this.#stream = this.#block = 0;
  }

  #handle() {
    if (this.#stream === 0) throw new QuellError("the stream has been freed");
    return this.#stream;
  }
}
