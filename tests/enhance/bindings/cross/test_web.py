"""The page and the JavaScript package, in Chromium."""

import functools
import http.server
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import soundfile
from playwright.sync_api import Browser, Error, Page, expect, sync_playwright
from support import KEPT, Samples, as_file, assert_alike, command_line, eventful, noisy_speech, run, si_sdr, speech

SITE = Path(os.environ["QUELL_CROSS"])
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address() -> Iterator[str]:
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(SITE))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    microphone = tmp_path_factory.mktemp("microphone") / "noisy.wav"
    soundfile.write(microphone, noisy_speech(48000, 20), 48000)
    stand_in = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=stand_in)


@pytest.fixture
def page(browser: Browser, address: str) -> Iterator[Page]:
    """It must throw nothing, and ask for nothing but its own files."""
    with browser.new_context() as context:
        faults: list[object] = []
        requests: list[tuple[str, str]] = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: requests.append((request.method, request.url)))
        page = context.new_page()
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Ready.")
        yield page
    assert not faults
    for method, url in requests:
        assert method == "GET" and (url.startswith("blob:") or (SITE / url.removeprefix(address)).exists())


def save(page: Page, link: str) -> tuple[Samples, int]:
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    samples, rate = soundfile.read(download.value.path(), dtype="float32")
    return samples, rate


def brightness(page: Page, figure: str) -> float:
    script = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
        .reduce((sum, value, i) => sum + (i % 4 < 3 ? value : 0))"""
    return float(page.locator(f"#{figure} canvas").evaluate(script))


def drop(page: Page, name: str, contents: bytes) -> None:
    script = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, [name, list(contents)])


def test_the_page_enhances_a_file(page: Page, tmp_path: Path) -> None:
    samples = noisy_speech(48000, 2.5, channels=2)
    soundfile.write(tmp_path / "talk.wav", samples, 48000, "FLOAT")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(tmp_path / "talk.wav")
    enhanced, rate = save(page, "Save the result")
    assert rate == 48000
    assert_alike(enhanced, command_line(samples, 48000))
    assert brightness(page, "before") > 1.5 * brightness(page, "after") > 0

    page.get_by_label("Remove at most").fill("6")
    assert_alike(save(page, "Save the result")[0], command_line(samples, 48000, "--limit=6"))

    page.locator("#before canvas").click(position={"x": 10, "y": 10})
    page.locator("#after audio").evaluate("player => player.play()")
    expect(page.locator("#before audio")).to_have_js_property("paused", True)
    expect(page.locator("#after audio")).to_have_js_property("ended", True)


def test_the_page_takes_a_dropped_file_after_a_bad_one(page: Page, tmp_path: Path) -> None:
    drop(page, "<b>notes</b>.wav", b"not sound")
    expect(page.locator("#status")).to_contain_text("<b>notes</b>.wav: it has no sound that this browser can decode")
    soundfile.write(tmp_path / "short.flac", noisy_speech(16000, 0.5), 16000)
    drop(page, "short.flac", (tmp_path / "short.flac").read_bytes())
    expect(page.get_by_role("link", name="Save the result")).to_have_attribute("download", "short-enhanced.wav")
    assert_alike(save(page, "Save the result")[0], command_line(save(page, "Save the original")[0], 48000))


def test_the_page_enhances_the_microphone(page: Page) -> None:
    page.context.grant_permissions(["microphone"])
    page.get_by_role("button", name="Use the microphone").click()
    # Until the live picture has scrolled by 150 blocks, which is three seconds.
    page.wait_for_function("""() => document.querySelector("#after canvas").getContext("2d")
        .getImageData(850, 0, 1, 1).data[3] > 0""")
    page.get_by_role("button", name="Stop").click()
    (heard, rate), (enhanced, _) = save(page, "Save the original"), save(page, "Save the result")
    assert len(heard) > 3 * rate and si_sdr(enhanced, heard) < 30
    # The last frames were enhanced with sound that came after the recording's end.
    assert_alike(enhanced[: -rate // 10], command_line(heard, rate)[: -rate // 10])


def test_the_page_says_when_the_microphone_is_refused(page: Page) -> None:
    page.context.grant_permissions([])
    page.get_by_role("button", name="Use the microphone").click()
    expect(page.locator("#status")).to_contain_text("The microphone: Permission denied")
    expect(page.get_by_role("button", name="Choose a file")).to_be_enabled()


def evaluate(page: Page, body: str, samples: Samples | None = None, model: bytes = b"") -> Any:
    """Runs JavaScript that has the package's names, `audio` and `bytes`."""
    script = f"""async ([channels, file]) => {{
        const {{ createDenoiser, Model }} = await import("./package/index.js");
        const [audio, bytes] = [channels.map((samples) => Float32Array.from(samples)), Uint8Array.from(file)];
        {body}
    }}"""
    return page.evaluate(script, [[] if samples is None else np.atleast_2d(samples.T).tolist(), list(model)])


def interleaved(channels: Any) -> Samples:
    return np.array(channels, np.float32).T.squeeze()


def test_a_whole_recording_with_a_model_that_looks_ahead(page: Page) -> None:
    samples, model = noisy_speech(16000, channels=2), KEPT / "studio.safetensors"
    body = """const model = await Model.load({ model: bytes });
        return model.enhance(audio, 16000, { limit: 20, linkChannels: true }).map((samples) => [...samples]);"""
    expected = as_file(samples, 16000, "--model", model, "--limit=20", "--link-channels")
    assert_alike(interleaved(evaluate(page, body, samples, model.read_bytes())), expected)


def test_a_stream_takes_blocks_of_any_size_while_the_memory_grows(page: Page) -> None:
    samples = eventful(22050)
    body = """const model = await Model.load();
        const stream = model.stream(22050);
        stream.process([audio[0].slice(0, 5000)]);
        stream.reset();
        for (let first = 0, size = 0; first < audio[0].length; first += size, size = 2 * size + 1) {
          stream.process([audio[0].subarray(first, first + size)]);
          model.stream(48000, 8);
        }
        return [...audio[0], ...stream.flush()[0]].slice(stream.delay);"""
    assert_alike(interleaved(evaluate(page, body, samples)), command_line(samples, 22050))


def test_a_stream_tells_speech_from_a_pause(page: Page) -> None:
    body = """const stream = (await Model.load()).stream(16000);
        return Array.from({ length: 90 }, (_, hop) => {
          stream.process([audio[0].subarray(256 * hop, 256 * (hop + 1))]);
          return stream.speechProbability;
        });"""
    probabilities = evaluate(page, body, noisy_speech(16000))
    assert 0 <= min(probabilities) < 0.5 < max(probabilities) <= 1


def test_the_node_reports_its_delay_and_takes_a_limit(page: Page) -> None:
    samples = noisy_speech(44100, 1, channels=2)
    body = """const frames = audio[0].length, context = new OfflineAudioContext(2, 2 * frames, 44100);
        const buffer = context.createBuffer(2, frames, 44100);
        audio.forEach((samples, channel) => buffer.copyToChannel(samples, channel));
        const source = new AudioBufferSourceNode(context, { buffer });
        const node = await createDenoiser(context, { channels: 2 });
        node.limit.value = 12;
        source.connect(node).connect(context.destination);
        source.start();
        const output = await context.startRendering();
        return [0, 1].map((side) => [...output.getChannelData(side).subarray(node.delay, node.delay + frames)]);"""
    assert_alike(interleaved(evaluate(page, body, samples)), command_line(samples, 44100, "--limit=12"))


def test_bad_input_gets_an_error(page: Page) -> None:
    model, node = "(await Model.load())", "await createDenoiser(new OfflineAudioContext(1, 1, 48000), "
    for body, file, cause in [
        (f"{model}.stream(999)", "", "the rate must be from 1000 to 768000 Hz, not 999"),
        (f"{model}.stream(2 ** 32 + 48000)", "", "the rate must be a whole number"),
        (f"{model}.enhance(audio, 44100.5)", "", "the rate must be a whole number"),
        (f"{model}.stream(48000, 257)", "", "channels must be from 1 to 256, not 257"),
        (f"{model}.enhance([], 48000)", "", "channels must be from 1 to 256, not 0"),
        (f"{model}.enhance(audio[0], 48000)", "", "audio must be an array"),
        (f"{model}.enhance([audio[0], audio[0].slice(1)], 48000)", "", "the channels differ in length"),
        (f"{model}.stream(48000, 2).process(audio)", "", "the stream has 2 channels"),
        (f"{model}.stream(48000, 1, {{ limit: -1 }})", "", "the limit must be 0 dB or more"),
        (f"{model}.stream(48000).limit = null", "", "the limit must be a number"),
        (f"const stream = {model}.stream(48000); stream.free(); stream.flush()", "", "the stream has been freed"),
        ("await Model.load({ model: 'studio.safetensors' })", "", "the model must be a file's bytes"),
        ("await Model.load({ model: bytes })", "", "not a usable model"),
        ("await Model.load({ model: bytes.subarray(0, -9) })", "live", "not a usable model: it is cut off"),
        (node + "{ channels: 0 })", "", "channels must be from 1 to 32, not 0"),
        (node + "{ model: bytes })", "", "not a usable model"),
        (node + "{ model: bytes })", "dense", "this model takes audio at"),
        (node + "{ model: bytes })", "studio", "look ahead"),
    ]:
        with pytest.raises(Error, match=f"QuellError: .*{cause}"):
            evaluate(page, body, speech(99, 8000), (KEPT / f"{file}.safetensors").read_bytes() if file else b"")


def test_the_package_is_typed_and_runs_in_node(tmp_path: Path) -> None:
    shutil.copytree(SITE / "package", tmp_path / "node_modules/quell-speech")
    (tmp_path / "use.mts").write_text("""import { Model } from "quell-speech";
        export async function delay(wasm: Uint8Array): Promise<number> {
          const model = await Model.load({ wasm });
          // @ts-expect-error
          const wrong = () => model.stream("48000");
          return model.stream(16000).delay;
        }""")
    run("tsc", "--strict", "--module", "node16", "--target", "es2022", "use.mts", cwd=tmp_path)
    script = """import { delay } from "./use.mjs"; import { readFileSync } from "node:fs";
        console.log(await delay(readFileSync("node_modules/quell-speech/quell.wasm")));"""
    assert 0 < int(run("node", "--input-type=module", "--eval", script, cwd=tmp_path)) < 1600
