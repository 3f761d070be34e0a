/** @typedef {{audio: Float32Array[], rate: number}} Recording */

/**
 * A WAV file of 32-bit floats, which neither round nor clip.
 * @param {Recording} recording
 */
export function encodeWav({ audio, rate }) {
  const channels = audio.length;
  const frames = audio[0].length;
  const samples = new Float32Array(frames * channels);
  audio.forEach((channel, index) => {
    for (let i = 0; i < frames; ++i) samples[i * channels + index] = channel[i];
  });

  const ieeeFloat = 3;
  const chunks = new Blob([
    ...["WAVE", "fmt ", Uint32Array.of(18), Uint16Array.of(ieeeFloat, channels)],
    ...[Uint32Array.of(rate, 4 * channels * rate), Uint16Array.of(4 * channels, 32, 0)],
    ...["fact", Uint32Array.of(4, frames)],
    ...["data", Uint32Array.of(samples.byteLength), samples],
  ]);
  return new Blob(["RIFF", Uint32Array.of(chunks.size), chunks], { type: "audio/wav" });
}
