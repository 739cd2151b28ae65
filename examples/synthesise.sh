#!/usr/bin/env bash
# Makes synthetic-es-en.ogg. No person speaks in it: both voices are eSpeak NG's.
set -euo pipefail
cd "$(dirname "$0")"
parts=$(mktemp -d)
trap 'rm -r "$parts"' EXIT

say() { espeak-ng -v "$2" -s 145 -w "$parts/$1.wav" "$3"; }
say 1 en-us "Good morning everyone, and thank you for coming."
say 2 es "Hoy vamos a hablar del nuevo proyecto."
say 3 en-us "Please ask questions at any time."
say 4 es "Muchas gracias a todos."

ffmpeg -v error -y -i "$parts/1.wav" -i "$parts/2.wav" -i "$parts/3.wav" -i "$parts/4.wav" \
  -filter_complex concat=n=4:v=0:a=1 -c:a libopus -b:a 32k \
  -metadata comment="Synthetic speech, made with eSpeak NG" synthetic-es-en.ogg
