"use strict";

// From silence to the loudest bin, ever lighter.
const COLOURS = [[4, 4, 20], [70, 18, 110], [180, 52, 105], [248, 140, 60], [252, 250, 190]];

function paintSpectrogram(canvas) {
  const levels = atob(canvas.dataset.levels);
  const image = new ImageData(canvas.width, canvas.height);
  for (let i = 0; i < levels.length; ++i) {
    const place = (levels.charCodeAt(i) / 256) * (COLOURS.length - 1);
    const below = Math.floor(place);
    const colour = COLOURS[below].map((value, c) => value + (COLOURS[below + 1][c] - value) * (place - below));
    image.data.set([...colour, 255], 4 * i);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

let sought = null;

function playFromClick(event) {
  const player = event.target.nextElementSibling;
  if (player.paused) sought = player;
  player.currentTime = (player.duration * event.offsetX) / event.target.clientWidth;
  player.play();
}

// Another version of the same recording takes over where the one that is playing has got to.
function takeOver({ target }) {
  for (const player of document.querySelectorAll("audio")) {
    if (player === target || player.paused) continue;
    player.pause();
    const isSibling = player.closest(".figures") === target.closest(".figures");
    if (isSibling && target !== sought) target.currentTime = player.currentTime;
  }
  sought = null;
}

function reloadUnlessPlaying() {
  if ([...document.querySelectorAll("audio")].every((player) => player.paused)) location.reload();
}

// The first column holds names, and the others numbers, or a dash for none.
function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const number = (text) => (isNaN(text) ? -Number.MAX_VALUE : Number(text));
  const byNumber = (a, b) => number(a) - number(b);
  const compare = column === 0 ? new Intl.Collator("en", { numeric: true }).compare : byNumber;
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((a, b) => sign * compare(a.cells[column].textContent, b.cells[column].textContent));
  body.replaceChildren();
  for (const row of rows) body.append(row);
}

for (const canvas of document.querySelectorAll("canvas")) {
  paintSpectrogram(canvas);
  canvas.addEventListener("click", playFromClick);
}
for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.addEventListener("play", takeOver, true);
if (document.querySelector("#unfinished")) setInterval(reloadUnlessPlaying, 30000);
