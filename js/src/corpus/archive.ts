// Filters, sorts and pages what views/corpus/archive.py wrote, as navigator.py does in a kernel.

import {
  type Archive,
  type ArchivedTable,
  type CorpusView,
  type Line,
  type Query,
  type ScoredExcerpt,
  TOP_PAIRS,
} from "../generated/views/corpus/payload";

const GROUPING = ["method", "by", "symmetric", "lemmatize", "flipped_only"] as const;
const KEYS = ["label_a", "label_b", "word_a", "word_b", "label", "word"] as const;

function changed(old: Query, changes: Partial<Query>): Query {
  const keepsPage = Object.keys(changes).every((key) => /page|selected/.test(key));
  const query = { ...old, text_page: 0, page: keepsPage ? old.page : 0, ...changes };
  if (query.by !== old.by || query.measure !== old.measure) {
    Object.assign(query, { sort: query.measure, descending: true });
  }
  if (query.symmetric !== old.symmetric || query.flipped_only !== old.flipped_only) {
    query.labels = null;
  }
  return query;
}

/** The nearest that a browser has to Python's `casefold`. */
const folded = (text: string) => text.toUpperCase().toLowerCase().replaceAll("ς", "σ");

function matching(lines: Line[], { min_count, labels, search }: Query): Line[] {
  const wanted = folded(search.trim());
  return lines.filter(
    (line) =>
      line.count >= min_count &&
      (!labels || (line.label_a === labels[0] && line.label_b === labels[1])) &&
      [line.word, line.word_a, line.word_b].some((word) => word?.includes(wanted)),
  );
}

function sorted(lines: Line[], column: string, descending: boolean): Line[] {
  const of = (line: Line) => line[column as keyof Line] ?? 0;
  const order = (a: Line, b: Line) => Number(of(a) > of(b)) - Number(of(a) < of(b));
  return [...lines].sort((a, b) => (descending ? order(b, a) : order(a, b)));
}

export function browse(archive: Archive, shown: CorpusView, changes: Partial<Query>): CorpusView {
  const query = changed(shown.query, changes);
  const table = archive.tables.find(({ grouping }) =>
    GROUPING.every((key) => grouping[key] === query[key]),
  ) as ArchivedTable;
  // Each table numbers its lines in its own way, so the chosen one is found again by its words.
  const isRegrouped = GROUPING.some((key) => query[key] !== shown.query[key]);
  const selected = table.lines.find((line) =>
    isRegrouped
      ? KEYS.every((key) => line[key] === shown.selected?.[key])
      : line.id === query.selected,
  );
  const lines = matching(table.lines, query);
  const members = selected?.members ?? [];
  const pairs = new Set(table.lines.map((line) => JSON.stringify([line.label_a, line.label_b])));
  const pageOf = <T>(items: T[], page: number, size: number) =>
    items.slice(page * size, (page + 1) * size);
  return {
    ...shown,
    query: { ...query, selected: selected?.id ?? null },
    directed: table.directed,
    labelPairs: [...pairs].sort().map((pair) => JSON.parse(pair)),
    total: lines.length,
    lines: pageOf(sorted(lines, query.sort, query.descending), query.page, shown.pageSize),
    top: sorted(lines, query.measure, true).slice(0, TOP_PAIRS),
    selected: selected ?? null,
    textTotal: members.length,
    texts: pageOf(members, query.text_page, shown.textPageSize).map(
      ([edit, score]) => ({ ...archive.excerpts[edit], score }) as ScoredExcerpt,
    ),
  };
}
