# shellcheck shell=bash
# Real speech, and noise to go with it, from Debian's telephone prompts. Source it after common.sh.

sounds=/usr/share/asterisk

# decode_g722 FOLDER: decodes the files named on standard input, each followed by a tab and its new name, into FOLDER.
decode_g722() {
  local lines line inputs outputs
  mkdir -p "$1"
  # Starting ffmpeg takes longer than decoding a prompt, so each call takes many.
  while mapfile -t -n 200 lines && ((${#lines[@]} > 0)); do
    inputs=() outputs=()
    for line in "${lines[@]}"; do
      outputs+=(-map "$((${#inputs[@]} / 4))" "$1/${line#*$'\t'}.wav")
      inputs+=(-f g722 -i "${line%$'\t'*}")
    done
    ffmpeg -nostdin -v error -y "${inputs[@]}" "${outputs[@]}"
  done
}

# decode_prompts FOLDER: over an hour of speech at 16 kHz, by three speakers in three languages. Tones, silence and
# prompts too short to score (12 blocks are 0.8 s) are left out.
decode_prompts() {
  install_packages ffmpeg asterisk-core-sounds-{en,fr,it}-g722
  local speaker
  for speaker in en_US_f_Allison fr_CA_f_June it_IT_m_Carlo; do
    [[ -d $sounds/sounds/$speaker ]] || die "there are no prompts in $sounds/sounds; give --speech and --noise"
    find "$sounds/sounds/$speaker" -name '*.g722' -size +12 -printf "%p\t$speaker-%P\n"
  done | grep -vE '/(silence/|beep|[a-z]*-2tone|tt-monkeys\.|confbridge-(join|leave)\.)' |
    sed -E 's/\.g722$//; s|(\t[^/]*)/|\1-|' | decode_g722 "$1"
}

# synthesise FILE GRAPH: a minute of what an ffmpeg filter graph makes.
synthesise() { ffmpeg -nostdin -v error -y -f lavfi -i "$2" -t 60 -ar 16000 "$1"; }

# make_babble FILE LIST: six talkers at once, each reading a sixth of the speech files in LIST.
make_babble() {
  local talker inputs=()
  for talker in {0..5}; do
    awk -v talker="$talker" -v quote="'" 'NR % 6 == talker {
      gsub(quote, quote "\\" quote quote); print "file " quote $0 quote
    }' "$2" >"$1.$talker.txt"
    inputs+=(-f concat -safe 0 -i "$1.$talker.txt")
  done
  ffmpeg -nostdin -v error -y "${inputs[@]}" -filter_complex amix=6:duration=shortest "$1"
  rm "$1".?.txt
}

# make_noises FOLDER SEED SPEECH_LIST MUSIC...: one file of each kind of noise. Another seed gives other recordings.
make_noises() {
  local folder=$1 seed=$2 speech=$3 colour piece pieces=
  shift 3
  install_packages ffmpeg asterisk-moh-opsound-g722
  mkdir -p "$folder"
  for colour in white pink brown; do
    synthesise "$folder/$colour.wav" "anoisesrc=r=16000:a=0.2:c=$colour:s=$seed"
  done
  # A motor: the harmonics of a pitch that drifts, over a rumble that swells and fades.
  synthesise "$folder/motor.wav" "aevalsrc='0.1*(mod(90*t+30*sin(t/3+$seed),1)-0.5)':s=16000 [buzz];
    anoisesrc=r=16000:a=0.3:c=pink:s=1$seed, lowpass=1500, tremolo=f=0.$((seed + 2)) [rumble]; [buzz][rumble] amix"
  make_babble "$folder/babble.wav" "$speech"
  for piece; do pieces+="|$sounds/moh/$piece.g722"; done
  ffmpeg -nostdin -v error -y -f g722 -i "concat:${pieces#|}" "$folder/music.wav"
}
