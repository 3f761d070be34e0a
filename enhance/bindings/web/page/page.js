import { find } from "./elements.js";
import { decode, enhance } from "./file.js";
import { Microphone } from "./microphone.js";
import { Track } from "./track.js";

const chooseButton = find("#choose", HTMLButtonElement);
const recordButton = find("#record", HTMLButtonElement);
const fileInput = find("#file", HTMLInputElement);
const limitSlider = find("#limit", HTMLInputElement);
const listenBox = find("#listen", HTMLInputElement);
const statusLine = find("#status", HTMLParagraphElement);
const before = new Track("#before");
const after = new Track("#after");

/** @type {{name: string, recording: import("./wav.js").Recording} | undefined} */
let shown;
/** @type {Microphone | undefined} */
let microphone;
let job = new AbortController();

const limit = () => (limitSlider.value === limitSlider.max ? Infinity : limitSlider.valueAsNumber);
const fileName = (/** @type {string} */ name, /** @type {string} */ end) => `${name.replace(/\.\w+$/, "")}-${end}.wav`;

/** @param {string} text */
function say(text, isFault = false) {
  statusLine.textContent = text;
  statusLine.classList.toggle("fault", isFault);
}

/**
 * Drops any work on an earlier recording, and reports a failure of this one under `name`.
 * @param {string} name
 * @param {(signal: AbortSignal) => Promise<void>} work
 */
async function runJob(name, work) {
  job.abort();
  job = new AbortController();
  const { signal } = job;
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) say(`${name}: ${/** @type {Error} */ (error).message}`, true);
  }
}

function clear() {
  shown = undefined;
  before.clear();
  after.clear();
}

function enhanceShown() {
  if (shown === undefined) return;
  const { name, recording } = shown;
  after.clear();
  runJob(name, async (signal) => {
    const report = (/** @type {number} */ progress) => say(`${name}: ${Math.floor(100 * progress)}%`);
    report(0);
    after.show(await enhance(recording, limit(), report, signal), fileName(name, "enhanced"));
    say(`${name}: done.`);
  });
}

/** @param {File | undefined} file */
function openFile(file) {
  if (file === undefined) return;
  if (chooseButton.disabled) return say("Stop the microphone first.", true);
  runJob(file.name, async (signal) => {
    say(`${file.name}: reading`);
    const recording = await decode(file);
    signal.throwIfAborted();
    clear();
    shown = { name: file.name, recording };
    before.show(recording, fileName(file.name, "original"));
    enhanceShown();
  });
}

async function startRecording() {
  const started = new Microphone();
  chooseButton.disabled = recordButton.disabled = true;
  say("Waiting for the microphone");
  try {
    await started.start(limit(), showLive, stopRecording);
  } catch (error) {
    started.stop();
    chooseButton.disabled = false;
    throw error;
  } finally {
    recordButton.disabled = false;
  }
  microphone = started;
  clear();
  applyControls();
  recordButton.textContent = "Stop";
  say("Recording");
}

/**
 * @param {import("./wav.js").Recording} noisy
 * @param {import("./wav.js").Recording} enhanced
 */
function showLive(noisy, enhanced) {
  before.spectrogram.append(noisy);
  after.spectrogram.append(enhanced);
}

function stopRecording() {
  if (microphone === undefined) return;
  const [recording, enhanced] = microphone.stop();
  microphone = undefined;
  chooseButton.disabled = false;
  recordButton.textContent = "Use the microphone";
  shown = { name: "microphone", recording };
  before.show(recording, fileName(shown.name, "original"));
  after.show(enhanced, fileName(shown.name, "enhanced"));
  say("microphone: done.");
}

function applyControls() {
  find("#limit-text", HTMLOutputElement).value = limit() === Infinity ? "no limit" : `${limit()} dB`;
  microphone?.adjust(limit(), listenBox.checked);
}

chooseButton.onclick = () => fileInput.click();
recordButton.onclick = () => (microphone ? stopRecording() : runJob("The microphone", startRecording));
fileInput.onchange = () => {
  openFile(fileInput.files?.[0]);
  fileInput.value = "";
};
limitSlider.oninput = listenBox.oninput = applyControls;
limitSlider.onchange = enhanceShown;
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") openFile(event.dataTransfer?.files[0]);
  });
}

before.takeOverFrom(after);
after.takeOverFrom(before);
applyControls();
chooseButton.disabled = recordButton.disabled = false;
say("Ready.");
