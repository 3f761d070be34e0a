#!/usr/bin/env python3
"""Prints how far Whisper's transcripts of noisy and of enhanced speech are from its own transcripts of the clean files.

    pip install torch transformers soundfile jiwer
    tests/bench/word_errors.py SET [--models studio,live] [--every 4]

SET is a folder with noisy/ and clean/, in English at 16 kHz. The reference is model-labelled, so the rate says how much
the recogniser's output changes, not how often it is wrong.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import jiwer
import soundfile
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

RATE, BATCH, MOST_TOKENS = 16000, 8, 64


class Recogniser:
    def __init__(self, name: str) -> None:
        self.processor = WhisperProcessor.from_pretrained(name)
        self.model = WhisperForConditionalGeneration.from_pretrained(name)

    @torch.inference_mode()
    def transcribe(self, folder: Path, names: list[str]) -> list[str]:
        """Greedily, and with Whisper's own normalisation of spelling and punctuation."""
        texts = []
        for first in range(0, len(names), BATCH):
            audio = [soundfile.read(folder / name)[0] for name in names[first : first + BATCH]]
            inputs = self.processor(audio, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
            tokens = self.model.generate(**inputs, language="en", task="transcribe", max_new_tokens=MOST_TOKENS)
            texts += self.processor.batch_decode(tokens, skip_special_tokens=True)
        return [self.processor.tokenizer.normalize(text) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--models", default="studio,live")
    parser.add_argument("--every", type=int, default=1, help="take every Nth file only")
    parser.add_argument("--whisper", default="openai/whisper-base")
    parser.add_argument("--quell", default=Path(__file__).parents[2] / "build/quell")
    options = parser.parse_args()

    names = sorted(path.name for path in (options.set / "clean").iterdir())[:: options.every]
    recogniser = Recogniser(options.whisper)
    reference = recogniser.transcribe(options.set / "clean", names)

    def report(what: str, folder: Path) -> None:
        print(f"| {what} | {jiwer.wer(reference, recogniser.transcribe(folder, names)):.1%} |", flush=True)

    print(f"| {len(names)} files, {sum(len(text.split()) for text in reference)} words | Word error rate |\n|---|---|")
    report("Noisy", options.set / "noisy")
    for model in options.models.split(","):
        with tempfile.TemporaryDirectory() as ours:
            files = [options.set / "noisy" / name for name in names]
            subprocess.run([options.quell, "enhance", *files, f"{ours}/", f"--model={model}", "--quiet"], check=True)
            report(model, Path(ours))


if __name__ == "__main__":
    main()
