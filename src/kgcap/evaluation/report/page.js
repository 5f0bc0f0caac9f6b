// The gallery's state is its address: the controls write it, and both they and the list are set from it.
// Only one page of clips is in the document at a time.
const PAGE = 20;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const CONTROLS = ["search", "field", "board", "run", "against", "order"];
const isChosen = (runs, { chosen }) => !chosen.length || chosen.some((run) => runs.includes(run));
const writtenOf = (part) => (clip, view) =>
  clip[part].filter((own) => isChosen(own.at(-1), view)).map(([text]) => text);
const readOf =
  (...parts) =>
  (clip, view) =>
    parts.flatMap((part) =>
      view.board.sources[part].flatMap((runs, at) =>
        isChosen(runs, view) ? READ[part][1](clip[part][at], view) : [],
      ),
    );
const isRead =
  (...parts) =>
  (board) =>
    parts.some((part) => board.sources[part].length);

// Where to search: its name, a clip's texts there, and whether a board has any.
const FIELDS = {
  id: ["in names", (clip) => [clip.id]],
  captions: ["in captions", writtenOf("captions")],
  references: ["in references", (clip) => clip.references],
  transcript: ["in transcripts", readOf("transcript", "speech"), isRead("transcript", "speech")],
  objects: ["in objects", readOf("objects"), isRead("objects")],
  triples: ["in triples", readOf("triples"), isRead("triples")],
  memory: ["in remembered captions", readOf("memory"), isRead("memory")],
  concepts: [
    "in concepts",
    writtenOf("concepts"),
    (board) => board.clips.some((clip) => clip.concepts.length),
  ],
};

let shown = null; // the query string that is on display
let page = 1;
let typing = false; // whether the last entry of the history is a search that is being typed

// Choose `value`, or else the first option. `options`, if given, are pairs of a value and a text.
function choose(id, value, options) {
  const select = byId(id);
  const listed = JSON.stringify(options);
  if (options && select.listed !== listed) {
    select.replaceChildren(...options.map(([own, text]) => new Option(text, own)));
    select.listed = listed;
  }
  select.selectedIndex = Math.max(
    0,
    [...select.options].findIndex((option) => option.value === value && !option.disabled),
  );
  return select.value;
}

// Sets the controls, and returns what they then say.
function restore(state) {
  const board =
    data.boards[
      Number(
        choose(
          "board",
          state.get("board"),
          data.boards.map(({ title }, number) => [number || "", title]),
        ),
      )
    ];
  const runs = board.runs.map(({ id, label }) => [id, label]);
  const run = choose("run", state.get("run"), [["", "all"], ...runs]);
  const against = choose("against", run && state.get("against"), [
    ["", "none"],
    ...runs.filter(([id]) => id !== run),
  ]);
  byId("against").disabled = !run || runs.length < 2;
  for (const option of [...byId("order").options].slice(3)) option.disabled = !against;
  const fields = Object.entries(FIELDS).filter(([, [, , has]]) => has?.(board) ?? true);
  const field = choose("field", state.get("field"), [
    ["", "everywhere"],
    ...fields.map(([name, [text]]) => [name, text]),
  ]);
  const search = state.get("search") ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  byId("weak").checked = state.has("weak");
  byId("weak").parentElement.hidden = !(board.sources.objects.length && board.sources.frames.length);
  const patterns = parseQuery(search);
  return {
    board,
    chosen: [run, against].filter(Boolean).map((id) => runs.findIndex(([own]) => own === id)),
    order: choose("order", state.get("order")),
    weak: state.has("weak"),
    patterns,
    readers: fields.filter(([name]) => !field || name === field).map(([, [, texts]]) => texts),
    mark: (name, text) => marked(text, !field || name === field ? patterns : []),
  };
}

function find(view) {
  const { board, chosen, order, patterns, readers } = view;
  const clips = board.clips.filter(
    (clip) =>
      chosen.every((run) => scoreOf(clip, run) !== undefined) &&
      (!patterns.length ||
        hasAll(
          readers.flatMap((texts) => texts(clip, view)),
          patterns,
        )),
  );
  if (!order) return clips;
  const score = (clip) => (chosen.length ? scoreOf(clip, chosen[0]) : meanScore(clip));
  const key = ["low", "high"].includes(order) ? score : (clip) => score(clip) - scoreOf(clip, chosen[1]);
  const sign = ["low", "behind"].includes(order) ? 1 : -1;
  return clips
    .map((clip) => [sign * key(clip), clip])
    .sort((a, b) => a[0] - b[0])
    .map(([, clip]) => clip);
}

function render(query) {
  shown = query;
  const state = new URLSearchParams(query);
  const view = restore(state);
  const { board } = view;
  const found = find(view);
  const pages = Math.max(1, Math.ceil(found.length / PAGE));
  page = Math.min(Math.max(1, parseInt(state.get("page")) || 1), pages);
  const first = (page - 1) * PAGE;
  const clips = found.slice(first, first + PAGE);
  byId("clips").replaceChildren(...clips.map((clip) => card(clip, view)));
  byId("count").textContent = clips.length
    ? `${figures(first + 1)} to ${figures(first + clips.length)} of ${figures(found.length)}`
    : `No ${board.unit} matches`;
  byId("sample").textContent =
    board.clips.length < board.total
      ? `The gallery holds ${figures(board.clips.length)} of ${figures(board.total)} ${board.unit}s, evenly spread.${data.raise}`
      : "";
  byId("previous").disabled = page === 1;
  byId("next").disabled = byId("more").hidden = page === pages;
}

function go(query, replace = false) {
  try {
    history[replace ? "replaceState" : "pushState"](null, "", `${location.pathname}${query}#gallery`);
  } catch {
    // A page in a sandboxed frame has no history, and works without.
  }
  render(query);
}

function queryOfControls(wanted = 1) {
  const entries = CONTROLS.map((id) => [id, byId(id).value]);
  const state = new URLSearchParams(
    [...entries, ["weak", byId("weak").checked ? "1" : ""], ["page", wanted > 1 ? wanted : ""]].filter(
      ([, value]) => value,
    ),
  );
  return `${state}` && `?${state}`;
}

function turn(by) {
  typing = false;
  go(queryOfControls(page + by));
}

function follow() {
  typing = false;
  if (location.search !== shown) render(location.search);
}

if (data.boards.length) {
  byId("controls").addEventListener("submit", (event) => event.preventDefault());
  byId("controls").addEventListener("input", ({ target }) => {
    // A second run is chosen to see where they differ.
    if (target.id === "against" && target.value && !byId("order").value) byId("order").value = "behind";
    go(queryOfControls(target.id === "weak" ? page : 1), typing && target.id === "search");
    typing = target.id === "search";
  });
  byId("search").addEventListener("change", () => (typing = false));
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  byId("more").addEventListener("click", () => {
    turn(1);
    byId("previous").focus();
    byId("gallery").scrollIntoView();
  });
  for (const link of document.querySelectorAll(".to-gallery")) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      typing = false;
      go(new URL(link.href).search);
      byId("gallery").scrollIntoView();
      byId("run").focus({ preventScroll: true });
    });
  }
  addEventListener("popstate", follow);
  follow();
} else {
  byId("gallery").hidden = true;
}
