"""Times the AudioWorklet in Chromium, as a multiple of real time: web_speed.py FOLDER_OF_MAKE_WEB NOISY_FILE"""

import argparse
import functools
import http.server
import shutil
import statistics
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

# An offline context drives the worklet with the same blocks as a live one, but does not wait between them.
RENDER = """async (seconds) => {
  const { createDenoiser } = await import("./package/index.js");
  const context = new OfflineAudioContext(1, 48000 * seconds, 48000);
  const [noisy, model] = await Promise.all([...document.querySelector("input").files].map((f) => f.arrayBuffer()));
  const buffer = await context.decodeAudioData(noisy);
  const source = new AudioBufferSourceNode(context, { buffer, loop: true });
  source.connect(await createDenoiser(context, { model })).connect(context.destination);
  source.start();
  const start = performance.now();
  await context.startRendering();
  return (1000 * seconds) / (performance.now() - start);
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("noisy", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the built-in one")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(arguments.site))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.evaluate("""() => { document.body.innerHTML = '<input type="file" multiple>'; }""")
        page.locator("input").set_input_files([path for path in (arguments.noisy, arguments.model) if path])
        speeds = sorted(page.evaluate(RENDER, arguments.seconds) for _ in range(arguments.runs))
        spread = f"{speeds[0]:.1f} to {speeds[-1]:.1f}"
        print(f"Chromium {browser.version}: {statistics.median(speeds):.1f} times real time ({spread})")
        server.shutdown()


if __name__ == "__main__":
    main()
