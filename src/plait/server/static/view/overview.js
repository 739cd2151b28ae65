// The recording's name and facts, its legend, and its timeline.

import { onChange, onOpen, recording } from "../current.js";
import { $, clock, counted, date, element, setText, throttled } from "../dom.js";
import { nameOf, styleOf } from "../languages.js";
import { spans, wordCounts } from "../model/transcript.js";
import * as player from "../player.js";

/** The languages that were declared or are spoken, in the order of their colours. */
export function legend(counts = wordCounts(recording.segments)) {
  const { colours, languages } = recording.record;
  return colours.filter((code) => counts.has(code) || languages.includes(code));
}

/** Each language's name and share, as list items. */
export function shares(codes, counts) {
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0) || 1;
  return codes.map((code) => element("li", {},
    element("span", { class: styleOf(code, recording.record.colours) }, nameOf(code)), " ",
    element("small", {}, `${Math.round((100 * (counts.get(code) ?? 0)) / total)}%`)));
}

export function showOverview() {
  if (!recording) return;
  const { segments, duration, record } = recording;
  const [counts, runs] = [wordCounts(segments), spans(segments)];
  const lanes = legend(counts);
  const width = Math.max(duration, segments.at(-1)?.end ?? 0, 1);
  const switches = runs.filter((span, i) => i && span.language !== runs[i - 1].language).length;
  const { partial } = record.transcript;
  const summary = segments.length || partial ? counted(switches, "switch", "switches") : "no speech found";
  setText($("#facts"), [date(record.created), clock(duration), summary, partial && "partial"].filter(Boolean).join(" · "));
  $("#legend").replaceChildren(...shares(lanes, counts));
  $("#lanes svg").setAttribute("viewBox", `0 0 ${width} ${lanes.length || 1}`);
  $("#lanes svg").replaceChildren(...lanes.flatMap((code, lane) => {
    const bar = ({ start, end }) => `M${start} ${lane + 0.2}h${Math.max(end - start, width / 4000)}v.6H${start}z`;
    const bars = runs.filter(({ language }) => language === code).map(bar).join("");
    return [
      element("rect", { y: lane + 0.2, width, height: 0.6 }),
      element("path", { class: styleOf(code, record.colours), d: bars }),
    ];
  }));
  $("#position").max = width;
  showPosition();
}

/** This is called in every frame, and changes nothing that would not be seen. */
function showPosition() {
  const now = player.position();
  if ($("#clock").textContent === clock(now) && Math.abs($("#position").value - now) < $("#position").max / 2000) return;
  setText($("#clock"), clock(now));
  $("#position").value = now;
  $("#position").ariaValueText = clock(now);
}

function showName() {
  $("#welcome").hidden = Boolean(recording);
  $("#recording").hidden = !recording;
  setText($("title"), recording ? `${recording.title} – plait` : "plait");
  if (!recording) return;
  if (document.activeElement !== $("#name") && $("#name").value !== recording.title) $("#name").value = recording.title;
  $("#name").readOnly = !recording.isOwned;
}

onOpen(() => {
  $("#name").blur();
  showName();
  showOverview();
});
onChange(showName);
onChange(throttled(showOverview, 1000));
player.onMove(showPosition);
$("#name").addEventListener("input", ({ target }) => recording.set({ title: target.value.trim() || undefined }));
$("#name").addEventListener("blur", showName);
