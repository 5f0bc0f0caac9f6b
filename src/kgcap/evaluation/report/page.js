"use strict";
// Only one page of clips is in the document at a time. Text from the data is only ever set as text.
const PAGE = 20;
const WEAK = 0.3;
const COLOURS = ["#1f77b4", "#c75b00", "#227d22", "#d62728", "#7d4fa8", "#8c564b"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const fold = (text) => text.normalize("NFC").toLowerCase();
let found = data.clips;
let first = 0;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

// Captions or concepts, each with its runs, of the chosen run alone if there is one.
function ofRun(entries) {
  const run = byId("run").value;
  if (run === "") return entries;
  return entries.filter(([, runs]) => runs.includes(Number(run))).map(([text]) => [text, [Number(run)]]);
}

const FIELDS = {
  id: (clip) => [clip.id, clip.dataset],
  captions: (clip) => ofRun(clip.captions).map(([text]) => text),
  references: (clip) => clip.references,
  transcript: (clip) => [clip.transcript],
  objects: (clip) => clip.objects,
  triples: (clip) => clip.triples.map(([text]) => text),
  memory: (clip) => clip.memory.map(([text]) => text),
  concepts: (clip) => ofRun(clip.concepts).map(([text]) => text),
};

function search() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  const field = byId("field").value;
  const readers = field === "all" ? Object.values(FIELDS) : [FIELDS[field]];
  found = data.clips.filter((clip) => {
    const text = words.length ? fold(readers.flatMap((read) => read(clip)).join("\n")) : "";
    return ofRun(clip.captions).length && words.every((word) => text.includes(word));
  });
  show(0);
}

function frame({ picture, time, boxes }) {
  const image = Object.assign(new Image(), { src: picture, alt: "A frame of the clip" });
  const drawn = boxes.map(([label, score, [left, top, right, bottom]], index) => {
    const box = make("div", index && score < WEAK ? "box weak" : "box", make("span", "", `${label} ${score}`));
    const edges = { left, top, width: right - left, height: bottom - top };
    for (const [name, share] of Object.entries(edges)) box.style[name] = `${100 * share}%`;
    box.style.setProperty("--colour", COLOURS[index % COLOURS.length]);
    return box;
  });
  const caption = make("figcaption", "quiet", time === null ? "" : `${time.toFixed(1)} s`);
  return make("figure", "", make("div", "frame", image, ...drawn.reverse()), caption);
}

// A heading and a list, whose tail is folded away. An empty list gives nothing.
function listed(heading, items, shown, tag = "ul") {
  if (!items.length) return [];
  const list = (part, start) => Object.assign(make(tag, "", ...part), { start });
  const parts = [make("h4", "", heading), list(items.slice(0, shown), 1)];
  if (items.length > shown) {
    const summary = make("summary", "", `${items.length - shown} more`);
    parts.push(make("details", "", summary, list(items.slice(shown), shown + 1)));
  }
  return parts;
}

function written([text, runs]) {
  const names = runs.map((run) => data.runs[run]).join("; ");
  const summary = make("summary", "", `${runs.length} runs`);
  const by = runs.length > 2 ? make("details", "quiet", summary, names) : make("div", "quiet", names);
  return make("li", "", make("span", "written", text), by);
}

function triple([text, graph, cosine]) {
  const rank = cosine === null ? "by weight" : cosine.toFixed(2);
  return make("li", "", text, make("span", "quiet", ` ${graph}, ${rank}`));
}

function remembered([text, nearness]) {
  return make("li", "", text, make("span", "quiet", ` ${nearness.toFixed(2)}`));
}

function card(clip) {
  const end = clip.end === null ? "the end" : `${clip.end} s`;
  const span = clip.start === null && clip.end === null ? "" : `, ${clip.start ?? 0} s to ${end}`;
  const prose = (heading, text) => (text ? [make("h4", "", heading), make("p", "", text)] : []);
  const read = [
    ...prose("Transcript", clip.transcript),
    ...prose("Objects", clip.objects.join(", ")),
    ...listed("Triples", clip.triples.map(triple), 4, "ol"),
  ];
  if (read.length) read.push(make("p", "quiet", `As read by ${data.leads[clip.dataset]}`));
  if (clip.memory.length) {
    read.push(...listed("Remembered captions", clip.memory.map(remembered), 5, "ol"));
    read.push(make("p", "quiet", `With their nearness, from the memory of ${data.memories[clip.dataset]}`));
  }
  const columns = [
    listed("Captions", ofRun(clip.captions).map(written), 6),
    [
      ...listed("References", clip.references.map((text) => make("li", "reference", text)), 5),
      ...listed("Concepts", ofRun(clip.concepts).map(written), 1),
    ],
    read,
  ];
  return make(
    "article",
    "",
    make("h3", "", make("span", "name", clip.id), make("span", "quiet", ` ${clip.dataset}${span}`)),
    make("div", "frames", ...clip.frames.map(frame)),
    make("div", "columns", ...columns.map((parts) => make("div", "", ...parts))),
  );
}

function show(from) {
  first = from;
  const page = found.slice(first, first + PAGE);
  const [low, high, all] = [first + 1, first + page.length, found.length].map((n) => n.toLocaleString("en"));
  byId("clips").replaceChildren(...page.map(card));
  byId("count").textContent = page.length ? `${low} to ${high} of ${all}` : "No clip matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= found.length;
}

function on(id, event, act) {
  byId(id).addEventListener(event, () => {
    act();
    if (byId("gallery").getBoundingClientRect().top < 0) byId("gallery").scrollIntoView();
  });
}

byId("run").append(...data.runs.map((name, run) => new Option(name, run)));
for (const id of ["search", "field", "run"]) on(id, "input", search);
on("previous", "click", () => show(first - PAGE));
on("next", "click", () => show(first + PAGE));
byId("weak").addEventListener("input", (event) => byId("clips").classList.toggle("with-weak", event.target.checked));
search();
