// A query is words and "quoted phrases". Each must be found whole, but a word* may go on.
const LETTER = "\\p{L}\\p{N}\\p{M}";
// These scripts put no space between words, so a word may begin and end anywhere in them.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const JOINS = `(?![${UNSPACED}])[${LETTER}]`;
const [JOINS_FIRST, JOINS_LAST] = [`^${JOINS}`, `${JOINS}$`].map((source) => new RegExp(source, "u"));

function wordPattern(word) {
  const stem = word.replace(/(?<=.)\*$/u, "");
  const literal = stem.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/['’]/g, "['’]");
  // To look behind after the word has matched is far quicker than to do it at every letter.
  const start = JOINS_FIRST.test(stem) ? `(?<!${JOINS}${literal})` : "";
  const end = stem !== word ? `(?:${JOINS})*` : JOINS_LAST.test(stem) ? `(?!${JOINS})` : "";
  return literal + start + end;
}

function parseQuery(query) {
  const terms = [...query.normalize().matchAll(/["“”„]([^"“”„]*)["“”„]?|[^\s"“”„]+/gu)]
    .map(([whole, quoted]) => (quoted ?? whole).split(/\s+/).filter(Boolean))
    .filter((words) => words.length);
  return terms.map((words) => new RegExp(words.map(wordPattern).join(`[^\\0${LETTER}]*`), "giu"));
}

// No phrase reaches across the null character, and so from one text into the next.
function hasAll(texts, patterns) {
  const all = texts.join("\0").normalize();
  return patterns.every((pattern) => all.search(pattern) >= 0);
}

// The text as nodes, with every match in a <mark>.
function marked(given, patterns) {
  if (!patterns.length) return [given];
  const text = given.normalize();
  const spans = patterns.flatMap((pattern) =>
    [...text.matchAll(pattern)].map((match) => [match.index, match.index + match[0].length]),
  );
  const nodes = [];
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (end <= done) continue;
    nodes.push(text.slice(done, start), make("mark", "", text.slice(Math.max(start, done), end)));
    done = end;
  }
  return [...nodes, text.slice(done)];
}
