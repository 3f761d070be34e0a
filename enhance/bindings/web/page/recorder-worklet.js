// Sends its two mono inputs to the page, side by side, in blocks of a spectrogram's frame.

class RecorderProcessor extends AudioWorkletProcessor {
  #blocks = [new Float32Array(1024), new Float32Array(1024)];
  #filled = 0;

  /**
   * @param {Float32Array[][]} inputs
   * @param {Float32Array[][]} outputs
   */
  process(inputs, [[silence]]) {
    for (let i = 0; i < inputs.length; ++i) this.#blocks[i].set(inputs[i][0] ?? silence, this.#filled);
    this.#filled = (this.#filled + silence.length) % this.#blocks[0].length;
    if (this.#filled === 0) this.port.postMessage(this.#blocks);
    return true;
  }
}

registerProcessor("recorder", RecorderProcessor);
