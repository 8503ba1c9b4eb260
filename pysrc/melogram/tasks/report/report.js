"use strict";

// "3-5 9-9" as 3, 4, 5, 9.
function numbers(spans) {
  return spans.split(" ").filter(Boolean).flatMap((span) => {
    const [low, high] = span.split("-").map(Number);
    return Array.from({ length: high - low + 1 }, (_, at) => low + at);
  });
}

let audio = null;

// Notes are rows of onset, duration and pitch. They are scheduled a little ahead, as time passes.
function play(notes, tempo) {
  audio?.close();
  audio = null;
  if (!notes.length) return;
  const context = (audio = new AudioContext());
  const ahead = [...notes].sort((one, other) => other[0] - one[0]);
  const origin = ahead.at(-1)[0];
  const seconds = 60 / Math.min(Math.max(tempo || 100, 20), 400);
  (function schedule() {
    if (context !== audio) return;
    while (ahead.length && (ahead.at(-1)[0] - origin) * seconds < context.currentTime + 3) {
      const [onset, duration, pitch] = ahead.pop();
      const start = 0.1 + (onset - origin) * seconds;
      const end = start + Math.max(duration * seconds, 0.06);
      const frequency = 440 * 2 ** ((pitch - 69) / 12);
      const tone = new OscillatorNode(context, { type: "triangle", frequency });
      const gain = new GainNode(context, { gain: 0 });
      gain.gain.setTargetAtTime(0.18, start, 0.005);
      gain.gain.setTargetAtTime(0, end - 0.04, 0.015);
      tone.connect(gain).connect(context.destination);
      tone.start(start);
      tone.stop(end + 0.1);
    }
    if (ahead.length) setTimeout(schedule, 500);
  })();
}

for (const piece of document.querySelectorAll(".piece")) {
  const all = (selector) => [...piece.querySelectorAll(selector)];
  const byNote = [];
  for (const element of all("[data-note]")) (byNote[element.dataset.note] ??= []).push(element);
  let lit = [];

  function light(target) {
    for (const element of lit) element.classList.remove("lit");
    const chosen = target?.closest("[data-rule], [data-notes]");
    lit = [];
    if (!chosen) return;
    const rule = chosen.dataset.rule;
    const alike = rule ? all(`[data-rule="${rule}"]`) : [chosen];
    const notes = rule ? alike.find((it) => it.dataset.uses).dataset.uses : chosen.dataset.notes;
    lit = [...alike, ...numbers(notes).flatMap((note) => byNote[note] ?? [])];
    for (const element of lit) element.classList.add("lit");
  }

  piece.addEventListener("pointerover", (event) => light(event.target));
  piece.addEventListener("focusin", (event) => light(event.target));
  piece.addEventListener("pointerleave", () => light(null));
  piece.addEventListener("change", (event) => {
    if (event.target.type !== "radio") return;
    const wanted = Number(event.target.value);
    for (const element of all(".tree")) {
      const rank = Number(element.dataset.rank);
      const shown = rank === wanted || (rank < wanted && element.dataset.last === "1");
      element.classList.toggle("off", !shown);
    }
  });
  piece.addEventListener("click", (event) => {
    const chosen = event.target.closest("[data-play], [data-notes]");
    if (!chosen) return;
    const sounds = JSON.parse(chosen.closest("[data-sounds]").dataset.sounds);
    const notes = numbers(chosen.dataset.play ?? chosen.dataset.notes).map((at) => sounds[at]);
    play(notes, Number(piece.querySelector(".tempo").value));
  });
}
