const FRAME = 1024;
const HIGHEST_HZ = 12000;
/** In dB from a tone at full scale. Both pictures share them, so that they can be compared. */
const [DARKEST, LIGHTEST] = [-100, -20];
const COLOURS = [[4, 4, 20], [70, 18, 110], [180, 52, 105], [248, 140, 60], [252, 250, 190]];

const COSINES = Float32Array.from({ length: FRAME }, (_, i) => Math.cos((2 * Math.PI * i) / FRAME));
const SINES = Float32Array.from({ length: FRAME }, (_, i) => Math.sin((2 * Math.PI * i) / FRAME));

/**
 * The power in each bin of the Hann-windowed frame at `first`, by Stockham's FFT. Web Audio analyses only what plays.
 * @param {Float32Array} samples
 * @param {number} first
 */
function powers(samples, first) {
  let real = COSINES.map((cosine, i) => ((samples[first + i] || 0) * 2 * (1 - cosine)) / FRAME);
  let [imaginary, nextReal, nextImaginary] = [0, 0, 0].map(() => new Float32Array(FRAME));
  for (let stride = 1; stride < FRAME; stride *= 2) {
    for (let i = 0; i < FRAME / 2; ++i) {
      const turn = i - (i % stride);
      const x = real[i] - real[i + FRAME / 2];
      const y = imaginary[i] - imaginary[i + FRAME / 2];
      nextReal[i + turn] = real[i] + real[i + FRAME / 2];
      nextImaginary[i + turn] = imaginary[i] + imaginary[i + FRAME / 2];
      nextReal[i + turn + stride] = x * COSINES[turn] + y * SINES[turn];
      nextImaginary[i + turn + stride] = y * COSINES[turn] - x * SINES[turn];
    }
    [real, imaginary, nextReal, nextImaginary] = [nextReal, nextImaginary, real, imaginary];
  }
  return real.subarray(0, FRAME / 2).map((x, bin) => x ** 2 + imaginary[bin] ** 2);
}

/** @param {number} power */
function colourOf(power) {
  const level = (10 * Math.log10(power) - DARKEST) / (LIGHTEST - DARKEST);
  const place = Math.min(Math.max(level || 0, 0), 0.999) * (COLOURS.length - 1);
  const below = Math.floor(place);
  return [...COLOURS[below].map((value, c) => value + (COLOURS[below + 1][c] - value) * (place - below)), 255];
}

export class Spectrogram {
  #context;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  clear() {
    this.#context.clearRect(0, 0, this.#context.canvas.width, this.#context.canvas.height);
  }

  /**
   * Fills the picture with a whole recording.
   * @param {import("./wav.js").Recording} recording
   */
  draw(recording) {
    const { width } = this.#context.canvas;
    for (let x = 0; x < width; ++x) this.#paint(x, recording, ((x + 0.5) / width) * recording.audio[0].length);
  }

  /**
   * Scrolls the picture by one column, for a block of live sound.
   * @param {import("./wav.js").Recording} block
   */
  append(block) {
    this.#context.drawImage(this.#context.canvas, -1, 0);
    this.#paint(this.#context.canvas.width - 1, block, block.audio[0].length / 2);
  }

  /**
   * @param {number} x
   * @param {import("./wav.js").Recording} recording
   * @param {number} centre
   */
  #paint(x, { audio, rate }, centre) {
    const spectra = audio.map((samples) => powers(samples, Math.round(centre) - FRAME / 2));
    const { height } = this.#context.canvas;
    const column = new ImageData(1, height);
    for (let y = 0; y < height; ++y) {
      const bin = Math.round((((height - 1 - y) / height) * HIGHEST_HZ * FRAME) / rate);
      column.data.set(colourOf(spectra.reduce((sum, spectrum) => sum + spectrum[bin], 0) / audio.length), 4 * y);
    }
    this.#context.putImageData(column, x, 0);
  }
}
