export { createDenoiser, DenoiserNode } from "./denoiser-node.js";
export { QuellError } from "./library.js";
export { Model } from "./model.js";
export { Stream } from "./stream.js";
