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

function playFromClick(event) {
  const player = event.target.nextElementSibling;
  player.currentTime = (player.duration * event.offsetX) / event.target.clientWidth;
  player.play();
}

function pauseOthers(event) {
  for (const player of document.querySelectorAll("audio")) {
    if (player !== event.target) player.pause();
  }
}

// The first column holds names, and the others numbers.
function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const compare = column === 0 ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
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
document.addEventListener("play", pauseOthers, true);
