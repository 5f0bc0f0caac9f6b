// A clip's card. Text from the data is only ever set as text.
// A `view` has the `board`, the numbers of the `chosen` runs (none for all), and `mark(field, text)`.
const WEAK = 0.3; // a box's score
const CELLS = 10; // along a frame's long side. Each holds at most one box's number

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const figures = (number) => number.toLocaleString("en");
const signed = (number) =>
  number.toLocaleString("en", {
    signDisplay: "exceptZero",
    minimumFractionDigits: 1,
    maximumFractionDigits: 1,
  });

// Of pairs of a value and its runs, those of the chosen runs. Equal values become one.
function ofChosen(pairs, { chosen }) {
  const own = pairs
    .map(([value, runs]) => [value, chosen.length ? chosen.filter((run) => runs.includes(run)) : runs])
    .filter(([, runs]) => runs.length);
  if (own.length < 2) return own;
  const merged = new Map();
  for (const [value, runs] of own) {
    const key = JSON.stringify(value);
    merged.set(key, [value, [...(merged.get(key)?.[1] ?? []), ...runs]]);
  }
  return [...merged.values()];
}

const partOf = (clip, part, view) =>
  ofChosen(
    view.board.sources[part].map((runs, source) => [clip[part][source], runs]),
    view,
  );

const scoreOf = (clip, run) => clip.captions.find(([, , runs]) => runs.includes(run))?.[1];

function meanScore(clip) {
  const total = (weigh) =>
    clip.captions.reduce((sum, [, score, runs]) => sum + weigh(score) * runs.length, 0);
  return total((score) => score) / total(() => 1);
}

// Whose something is, which goes without saying if there is one run to show.
function names(runs, view, before = "") {
  if ((view.chosen.length || view.board.runs.length) === 1) return "";
  const labels = runs.map((run) => view.board.runs[run].label).join("; ");
  if (runs.length < 3) return make("div", "quiet by", before + labels);
  if (runs.length === view.board.runs.length) return make("div", "quiet by", `${before}every ${data.noun}`);
  return make("details", "quiet by", make("summary", "", `${before}${runs.length} ${data.noun}s`), labels);
}

// A list whose tail is folded away, unless the search has found something there.
function listed(items, shown, tag = "ul") {
  const list = (part, start) => Object.assign(make(tag, "", ...part), { start });
  if (items.length <= shown + 1) return [list(items, 1)];
  const tail = make(
    "details",
    "",
    make("summary", "", `${items.length - shown} more`),
    list(items.slice(shown), shown + 1),
  );
  tail.open = Boolean(tail.querySelector("mark"));
  return [list(items.slice(0, shown), 1), tail];
}

// Takes from `free` the cell that is nearest to the box's top left corner, and inside the box if it can be.
function takeCell(free, [left, top, right, bottom]) {
  const cost = ({ x, y }) =>
    Math.hypot(x - left, y - top) + 2 * Math.max(0, left - x, x - right, top - y, y - bottom);
  const best = free.reduce((least, cell, index) => (cost(cell) < cost(free[least]) ? index : least), 0);
  return free.splice(best, 1)[0];
}

// The boxes carry numbers, and their labels stand under the picture, where none can hide another.
function frame([picture, shape], time, boxes, view) {
  const image = Object.assign(new Image(), { src: picture, alt: "A frame of the clip" });
  const [columns, rows] = [shape, 1 / shape].map((side) =>
    Math.max(1, Math.floor(CELLS * Math.min(1, side))),
  );
  const free = Array.from({ length: columns * rows }, (_, cell) => {
    const [column, row] = [cell % columns, Math.floor(cell / columns)];
    return { column, row, x: (column + 0.5) / columns, y: (row + 0.5) / rows };
  });
  const drawn = make("div", "frame", image);
  const key = make("figcaption", "", make("span", "quiet time", time === null ? "" : `${time.toFixed(1)} s`));
  const place = (element, shares) => {
    for (const [name, share] of Object.entries(shares)) element.style[name] = `${100 * share}%`;
    drawn.append(element);
  };
  const shown = boxes.filter(([, score], index) => view.weak || !index || score >= WEAK);
  shown.forEach(([label, score, edges], index) => {
    const [left, top, right, bottom] = edges;
    const tag = () => make("span", `tag hue${index % 6}`, index + 1);
    place(make("div", `box hue${index % 6}`), { left, top, width: right - left, height: bottom - top });
    const cell = takeCell(free, edges);
    if (cell) place(tag(), { left: cell.column / columns, top: cell.row / rows, maxWidth: 1 / columns });
    key.append(
      " ",
      make(
        "span",
        "label",
        tag(),
        " ",
        ...view.mark("objects", label),
        make("span", "quiet", ` ${score.toFixed(2)}`),
      ),
    );
  });
  const figure = make("figure", "", drawn, key);
  figure.style.setProperty("--shape", shape);
  return figure;
}

// Boxes are shown only for a run that reads them. With all runs, those of the first detector are.
function frames(clip, view) {
  const own = partOf(clip, "frames", view).filter(([shots]) => shots.length);
  const boxed = own.filter(([shots]) => shots.some(({ boxes }) => boxes.length));
  const shown = boxed.length ? boxed.slice(0, view.chosen.length || 1) : own.slice(0, 1);
  return shown.flatMap(([shots, runs]) => [
    make(
      "div",
      "frames",
      ...shots.map(({ picture, time, boxes }) => frame(clip.pictures[picture], time, boxes, view)),
    ),
    ...(boxed.length && own.length > 1 ? [names(runs, view, "Boxes of ")] : []),
  ]);
}

function captions(clip, view) {
  const own = ofChosen(
    clip.captions.map(([text, score, runs]) => [[text, score], runs]),
    view,
  );
  own.sort(
    view.chosen.length
      ? (a, b) => view.chosen.indexOf(a[1][0]) - view.chosen.indexOf(b[1][0])
      : (a, b) => b[0][1] - a[0][1],
  );
  const items = own.map(([[text, score], runs]) => {
    const written = text.trim()
      ? make("span", "written", ...view.mark("captions", text))
      : make("em", "written", "an empty caption");
    return make(
      "li",
      "",
      make("span", "score", score.toFixed(1)),
      make("div", "", written, names(runs, view)),
    );
  });
  return [make("h4", "", "Captions, with their CIDEr-D"), make("div", "captions", ...listed(items, 6))];
}

function grounds(clip, view) {
  const row = ([word, probability, source]) =>
    make("li", "", make("span", "word", word), aside(`${probability.toFixed(2)} ${source}`));
  const blocks = ofChosen(clip.words, view).map(([words, runs]) =>
    make("li", "", make("ul", "", ...words.map(row)), names(runs, view, "For ")),
  );
  const summary = make("summary", "", "Each word's probability and source");
  return blocks.length ? [make("details", "grounds", summary, ...listed(blocks, 2))] : [];
}

const aside = (text) => make("span", "quiet", ` ${text}`);
const prose = (field, text, view) => [make("p", "", ...view.mark(field, text))];
const cutShort = (shown, total) =>
  `The first ${shown} of ${figures(total)} are shown and searched. kgcap.load_videos has all.`;
const triple = ([text, graph], cosine, view) =>
  make("li", "", ...view.mark("triples", text), aside(`${graph}, ${cosine?.toFixed(2) ?? "by weight"}`));

// What a run may read: its heading, its texts for the search, and how it is shown.
const READ = {
  transcript: ["Transcript", (text) => [text], (text, view) => prose("transcript", text, view)],
  speech: [
    "Speech behind the objects or triples",
    (text) => [text],
    (text, view) => prose("transcript", text, view),
  ],
  objects: [
    "Objects",
    (labels) => labels,
    (labels, view) => [
      make("p", "", ...labels.flatMap((label) => [", ", ...view.mark("objects", label)]).slice(1)),
    ],
  ],
  triples: [
    "Triples",
    ({ first }, { board }) => first.map(([fact]) => board.facts[fact][0]),
    ({ first, total }, view) => [
      ...listed(
        first.map(([fact, cosine]) => triple(view.board.facts[fact], cosine, view)),
        4,
        "ol",
      ),
      ...(total > first.length ? [make("p", "quiet cut", cutShort(first.length, total))] : []),
    ],
  ],
  memory: [
    "Remembered captions, with their nearness",
    (found) => found.map(([text]) => text),
    (found, view) =>
      listed(
        found.map(([text, nearness]) =>
          make("li", "", ...view.mark("memory", text), aside(nearness.toFixed(2))),
        ),
        4,
        "ol",
      ),
  ],
};

// Each version that the runs have of a part, with whose it is. Empty ones count only beside others.
function read(clip, part, view) {
  const [heading, texts, show] = READ[part];
  const versions = partOf(clip, part, view).map(([value, runs]) => [
    value,
    runs,
    texts(value, view).some(Boolean),
  ]);
  if (!versions.some(([, , filled]) => filled)) return [];
  const blocks = versions.map(([value, runs, filled]) =>
    make(
      "div",
      "version",
      ...(filled ? show(value, view) : [make("p", "", make("em", "", "none"))]),
      names(runs, view, "For "),
    ),
  );
  if (blocks.length > 2) {
    const others = make(
      "details",
      "",
      make("summary", "", `${blocks.length - 1} other versions`),
      ...blocks.splice(1),
    );
    others.open = Boolean(others.querySelector("mark"));
    blocks.push(others);
  }
  return [make("div", part, make("h4", "", heading), ...blocks)];
}

function standing(clip, { chosen: [run, against] }) {
  if (run === undefined) {
    const several = clip.captions.length > 1 || clip.captions[0][2].length > 1;
    return `${several ? "Mean " : ""}CIDEr-D ${meanScore(clip).toFixed(1)}`;
  }
  const own = `CIDEr-D ${scoreOf(clip, run).toFixed(1)}`;
  return against === undefined
    ? own
    : `${own}, difference ${signed(scoreOf(clip, run) - scoreOf(clip, against))}`;
}

function card(clip, view) {
  const seconds = (time) => `${Number(time.toFixed(2))} s`;
  const span =
    clip.start === null && clip.end === null
      ? ""
      : `${seconds(clip.start ?? 0)} to ${clip.end === null ? "the end" : seconds(clip.end)}`;
  const references = clip.references.map((text) => make("li", "reference", ...view.mark("references", text)));
  const concepts = ofChosen(clip.concepts, view).map(([text, runs]) =>
    make("li", "", make("span", "concept", ...view.mark("concepts", text)), names(runs, view)),
  );
  const columns = [
    [...captions(clip, view), ...grounds(clip, view)],
    [
      make("h4", "", "References"),
      ...listed(references, 5),
      ...(concepts.length ? [make("h4", "", "Concepts"), ...listed(concepts, 1)] : []),
    ],
    Object.keys(READ).flatMap((part) => read(clip, part, view)),
  ];
  const name = make("h3", "", make("span", "name", ...view.mark("id", clip.id)), aside(span));
  return make(
    "article",
    "",
    make("header", "", name, make("span", "standing", standing(clip, view))),
    ...frames(clip, view),
    make(
      "div",
      "columns",
      ...columns.filter((parts) => parts.length).map((parts) => make("div", "", ...parts)),
    ),
  );
}
