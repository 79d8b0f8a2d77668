"use strict";

const PAUSE_MS = 60;
const byId = (id) => document.getElementById(id);
let comparison = null;
let hasGains = false;

async function fetched(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function picture(path) {
  return createImageBitmap(await (await fetched(path)).blob());
}

// The comparison holds the global balance above the corrected picture.
function draw() {
  if (!comparison) return;
  const canvas = byId("picture");
  const [width, height] = [comparison.width, comparison.height / 2];
  const split = Math.round((width * byId("split").value) / 100);
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.drawImage(comparison, 0, -height);
  if (split) context.drawImage(comparison, 0, 0, split, height, 0, 0, split, height);
  context.fillStyle = "white";
  if (split && split < width) context.fillRect(split - 1, 0, 2, height);
}

function drawLights(lights) {
  const canvas = byId("lights");
  const { width, height } = byId("picture");
  Object.assign(canvas, { width, height });
  canvas.getContext("2d").drawImage(lights, 0, 0, width, height);
  lights.close();
}

function showFigures(figures) {
  const number = (value, digits, unit) => (value === null ? "–" : value.toFixed(digits) + unit);
  const texts = {
    source: figures.source,
    status: figures.status,
    fps: number(figures.fps, 1, ""),
    latency: number(figures.latency_ms, 1, " ms"),
    dropped: figures.dropped,
    exposure: number(figures.exposure_us, 0, " µs"),
    gain: number(figures.gain, 2, "×"),
    lock: figures.locked ? "Unlock" : "Lock",
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  byId("lock").setAttribute("aria-pressed", figures.locked);
  hasGains = figures.has_gains;
  for (const element of document.querySelectorAll(".guided")) element.hidden = !hasGains;
}

async function refresh(round) {
  const isFullRound = round % 4 === 0;
  if (isFullRound) showFigures(await (await fetched("figures.json")).json());
  const next = await picture("comparison.jpg");
  comparison?.close();
  comparison = next;
  draw();
  if (isFullRound && hasGains) drawLights(await picture("lights.png"));
}

async function follow() {
  for (let round = 0; ; round++) {
    let pause = PAUSE_MS;
    try {
      if (!document.hidden) await refresh(round);
    } catch {
      byId("status").textContent = "no picture";
      pause = 1000;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

byId("split").addEventListener("input", draw);
byId("lock").addEventListener("click", async () => {
  const path = byId("lock").getAttribute("aria-pressed") === "true" ? "unlock" : "lock";
  showFigures(await (await fetched(path, { method: "POST" })).json());
});
follow();
