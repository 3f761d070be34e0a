// The C library's WebAssembly, and its memory. This also runs in an AudioWorklet, which has no fetch or TextDecoder.

/**
 * The functions of quell.h, with numbers for pointers.
 * @typedef {"quell_last_error" | "quell_model_built_in" | "quell_model_from_memory" | "quell_model_rate"
 *   | "quell_enhance" | "quell_stream_new" | "quell_stream_new_linked" | "quell_stream_free" | "quell_stream_delay"
 *   | "quell_stream_process" | "quell_stream_flush" | "quell_stream_reset" | "quell_stream_set_limit"
 *   | "quell_stream_limit" | "quell_stream_speech_probability" | "malloc" | "free" | "_initialize"} FunctionName
 * @typedef {Record<FunctionName, (...values: number[]) => number> & {memory: WebAssembly.Memory}} Exports
 */

/** A wrong argument, a model that cannot be used, or a lack of memory. */
export class QuellError extends Error {
  name = "QuellError";
}

export async function fetchWasm() {
  const address = new URL("quell.wasm", import.meta.url);
  const response = await fetch(address).catch((cause) => {
    throw new QuellError(`${address}: cannot be fetched, so pass its bytes as the option 'wasm'`, { cause });
  });
  if (!response.ok) throw new QuellError(`${address}: the server answered ${response.status}`);
  return response.arrayBuffer();
}

/**
 * WebAssembly would turn any value into some int without a word.
 * @param {string} name
 * @param {number} value
 */
export function toInt(name, value) {
  if (value !== (value | 0)) throw new QuellError(`${name} must be a whole number of 32 bits, not ${value}`);
  return value;
}

/** @param {number} limit */
export function toLimit(limit) {
  if (typeof limit !== "number") throw new QuellError(`the limit must be a number of decibels, not ${limit}`);
  return limit;
}

/**
 * How many frames the channels have.
 * @param {Float32Array[]} channels
 */
export function countFrames(channels) {
  if (!Array.isArray(channels)) throw new QuellError("audio must be an array with a Float32Array for each channel");
  for (let channel = 0; channel < channels.length; ++channel) {
    if (!(channels[channel] instanceof Float32Array)) throw new QuellError(`channel ${channel} is not a Float32Array`);
    if (channels[channel].length !== channels[0].length) throw new QuellError("the channels differ in length");
  }
  return channels.length > 0 ? channels[0].length : 0;
}

/** One instance, which goes with all its memory once nothing refers to it. */
export class Library {
  #floats = new Float32Array();

  /** @param {BufferSource} wasm */
  static async load(wasm) {
    // The C++ runtime imports some system calls, of which the library needs none. Each answers WASI's ENOSYS.
    const { instance } = await WebAssembly.instantiate(wasm, {
      env: { emscripten_notify_memory_growth() {} },
      wasi_snapshot_preview1: new Proxy({}, { get: () => () => 52 }),
    });
    return new Library(/** @type {Exports} */ (instance.exports));
  }

  /** @param {Exports} exports */
  constructor(exports) {
    this.c = exports;
    exports._initialize();
  }

  /** @param {number} status */
  check(status) {
    if (status === 0) return;
    const text = new Uint8Array(this.c.memory.buffer, this.c.quell_last_error());
    throw new QuellError(String.fromCharCode(...text.subarray(0, text.indexOf(0))));
  }

  /** @param {number} bytes */
  allocate(bytes) {
    const pointer = bytes < 2 ** 31 ? this.c.malloc(bytes) : 0;
    if (pointer === 0) throw new QuellError(`out of memory for ${Math.ceil(bytes / 2 ** 20)} MiB`);
    return pointer;
  }

  /**
   * Lends `work` some memory.
   * @template Result
   * @param {number} bytes
   * @param {(pointer: number) => Result} work
   */
  borrow(bytes, work) {
    const pointer = this.allocate(bytes);
    try {
      return work(pointer);
    } finally {
      this.c.free(pointer);
    }
  }

  /**
   * Calls a function that leaves a new object at the address that it is given, and returns that object.
   * @param {(result: number) => number} call
   */
  create(call) {
    return this.borrow(4, (result) => {
      this.check(call(result));
      return new Uint32Array(this.c.memory.buffer, result, 1)[0];
    });
  }

  /**
   * Interleaves `count` frames from `first` on, at `pointer`.
   * @param {number} pointer
   * @param {Float32Array[]} channels
   * @param {number} first
   * @param {number} count
   */
  write(pointer, channels, first, count) {
    const floats = this.#view();
    for (let channel = 0, step = channels.length; channel < step; ++channel) {
      const samples = channels[channel];
      for (let i = 0, at = pointer / 4 + channel; i < count; ++i, at += step) floats[at] = samples[first + i];
    }
  }

  /**
   * The reverse of `write`.
   * @param {number} pointer
   * @param {Float32Array[]} channels
   * @param {number} first
   * @param {number} count
   */
  read(pointer, channels, first, count) {
    const floats = this.#view();
    for (let channel = 0, step = channels.length; channel < step; ++channel) {
      const samples = channels[channel];
      for (let i = 0, at = pointer / 4 + channel; i < count; ++i, at += step) samples[first + i] = floats[at];
    }
  }

  /** Kept, so that an audio thread makes no garbage. It is left empty when the memory grows. */
  #view() {
    if (this.#floats.length === 0) this.#floats = new Float32Array(this.c.memory.buffer);
    return this.#floats;
  }
}
