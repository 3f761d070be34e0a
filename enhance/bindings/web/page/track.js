import { find } from "./elements.js";
import { Spectrogram } from "./spectrogram.js";
import { encodeWav } from "./wav.js";

/** The sound before or after: its picture, its player, and its link for saving. */
export class Track {
  #player;
  #link;

  /** @param {string} figure A selector. */
  constructor(figure) {
    const canvas = find(`${figure} canvas`, HTMLCanvasElement);
    this.spectrogram = new Spectrogram(canvas);
    this.#player = find(`${figure} audio`, HTMLAudioElement);
    this.#link = find(`${figure} a`, HTMLAnchorElement);
    canvas.addEventListener("click", (event) => {
      if (!(this.#player.duration > 0)) return;
      for (const player of document.querySelectorAll("audio")) player.pause();
      this.#player.currentTime = (this.#player.duration * event.offsetX) / canvas.clientWidth;
      this.#player.play().catch((error) => {
        if (error.name !== "AbortError") throw error; // The other player took over before this one had started.
      });
    });
  }

  /**
   * When it is started while the other plays, it goes on from the same place.
   * @param {Track} other
   */
  takeOverFrom(other) {
    this.#player.addEventListener("play", () => {
      if (other.#player.paused) return;
      other.#player.pause();
      this.#player.currentTime = other.#player.currentTime;
    });
  }

  /**
   * @param {import("./wav.js").Recording} recording
   * @param {string} fileName
   */
  show(recording, fileName) {
    this.spectrogram.draw(recording);
    this.#player.src = this.#link.href = URL.createObjectURL(encodeWav(recording));
    this.#link.download = fileName;
    this.#player.hidden = this.#link.hidden = false;
  }

  clear() {
    this.spectrogram.clear();
    this.#player.hidden = this.#link.hidden = true;
    this.#player.removeAttribute("src");
    this.#player.load();
    URL.revokeObjectURL(this.#link.href);
  }
}
