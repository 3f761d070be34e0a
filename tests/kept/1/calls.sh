#!/usr/bin/env bash
# calls.sh QUELL: the calls that the first release's docs show, with its recipes' INI files, cut down to two steps.
# The current folder has speech/, noise/, music/ and rooms/ of WAV files.
set -euxo pipefail
program=$1 recipes=$(dirname "$0")/recipes

quell() { "$program" "$@" --quiet; }
train() { rm -rf run && quell train --out run/ --steps 2 --batch 2 --clip-seconds 0.5 "$@"; }

quell mix --speech speech/ --noise noise/ --snr=-5,0,5 --out pairs/
mv pairs/noisy pairs/clean .
cp "$(find noisy -name '*.wav' -print -quit)" noisy.wav
quell enhance noisy.wav clean.wav
quell enhance noisy.wav clean.m4a
quell enhance noisy.wav logmmse.wav --model logmmse
quell enhance noisy/ cleaned/ --limit 15
quell enhance - - --model built-in <noisy.wav | quell enhance - talk.flac
quell export denoiser.onnx --rate 48000

for name in default default-one-minute default-dense adapt; do
  train --config "$recipes/$name.ini" --speech speech/ --noise noise/ music/ --rooms rooms/
done
train --init built-in --speech speech/ --noise noise/
train --network band --noisy noisy --clean clean
for name in dns voicebank quickstart interspeech2015; do
  train --config "$recipes/$name.ini" --noisy noisy --clean clean
done
train --config "$recipes/taslp2015.ini" --noisy noisy --clean clean --hidden 16,16 --pretrain-epochs 1 --equalise beta

quell enhance noisy/ enhanced/ --model run/model.safetensors
quell score --clean clean/ --noisy noisy/ --enhanced enhanced/ --report scores.html
quell export dense.onnx --model run/model.safetensors --limit 20
quell export mlp.wts --model run/model.safetensors --dropout 0.1,0.2
quell features noisy/ noisy.pfile --rate 8000 --write-norm noisy.norm
quell features clean/ clean.pfile --rate 8000 --norm noisy.norm
quell features noisy.pfile arrays/ --each npy
quell import mlp.wts model.safetensors --norm noisy.norm --rate 8000 --dropout 0.1,0.2
quell enhance noisy.wav imported.wav --model model.safetensors
