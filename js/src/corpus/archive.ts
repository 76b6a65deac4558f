// Filters, sorts and pages what views/corpus/archive.py wrote, as navigator.py does in a kernel.

import { shortened } from "../format";
import {
  type Archive,
  type ArchivedLine,
  type ArchivedTable,
  type CorpusView,
  type Line,
  LONGEST_PHRASE,
  type Query,
  type ScoredExcerpt,
  type Tally,
  TOP_PAIRS,
  TOP_THEMES,
} from "../generated/views/corpus/payload";

const GROUPING = ["method", "by", "symmetric", "lemmatize", "flipped_only"] as const;
const KEYS = ["label_a", "label_b", "word_a", "word_b", "label", "word"] as const;

interface HeldLine extends Line {
  members: ArchivedLine[5];
  /** What a search looks through. */
  phrases: string[];
}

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

/** The nearest that a browser has to `folded` in results/edit_forms.py. */
const folded = (text: string) =>
  text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ").replaceAll("’", "'");

const unpacked = new WeakMap<ArchivedTable, HeldLine[]>();

function linesOf({ words, excerpts }: Archive, table: ArchivedTable): HeldLine[] {
  const unpack = ([id, keys, sum, count, interval, members]: ArchivedLine) => {
    const named = table.columns.map((column, i) => [column, words[keys[i] ?? 0] ?? ""] as const);
    const own = named.flatMap(([column, word]) => (column.startsWith("word") ? [word] : []));
    // A theme's name has only a few of its words.
    const held = table.grouping.by === "theme" ? members : [];
    const others = held.flatMap(([edit]) => excerpts[edit]?.parts.slice(1, 3) ?? []);
    return {
      ...Object.fromEntries(named.map(([key, word]) => [key, shortened(word, LONGEST_PHRASE)])),
      ...{ id, sum, count, mean: sum / count, interval: interval ?? undefined, members },
      phrases: [...own, ...others].map(folded),
    } as HeldLine;
  };
  const lines = unpacked.get(table) ?? table.lines.map(unpack);
  unpacked.set(table, lines);
  return lines;
}

function matching(lines: HeldLine[], { min_count, labels, search }: Query): HeldLine[] {
  const wanted = folded(search.trim());
  return lines.filter(
    (line) =>
      line.count >= min_count &&
      (!labels || (line.label_a === labels[0] && line.label_b === labels[1])) &&
      line.phrases.some((phrase) => phrase.includes(wanted)),
  );
}

function sorted(lines: Line[], column: string, descending: boolean, bySize: boolean): Line[] {
  const of = (line: Line) => {
    const value = line[column as keyof Line] ?? 0;
    return bySize && typeof value === "number" ? Math.abs(value) : value;
  };
  const order = (a: Line, b: Line) => Number(of(a) > of(b)) - Number(of(a) < of(b));
  return [...lines].sort((a, b) => (descending ? order(b, a) : order(a, b)));
}

function whyEmpty({ reading, lines, total }: ArchivedTable): string {
  if (lines.length === total) return reading.whyEmpty;
  const [held, all] = [lines.length, total].map((n) => n.toLocaleString("en"));
  return `Nothing matches among the ${held} largest lines, which this file holds. The corpus has ${all}.`;
}

export function browse(archive: Archive, shown: CorpusView, changes: Partial<Query>): CorpusView {
  const query = changed(shown.query, changes);
  const wanted = { ...query, lemmatize: query.lemmatize && query.by !== "theme" };
  const table = archive.tables.find(({ grouping }) =>
    [...GROUPING, "meaning" as const].every((key) => grouping[key] === wanted[key]),
  ) as ArchivedTable;
  const all = linesOf(archive, table);
  // Each grouping numbers its lines in its own way, so the chosen one is found again by its words.
  if (GROUPING.some((key) => query[key] !== shown.query[key])) {
    const same = all.find((line) => KEYS.every((key) => line[key] === shown.selected?.[key]));
    query.selected = same?.id ?? null;
  }
  const lines = matching(all, query);
  const selected = lines.find((line) => line.id === query.selected);
  const members = selected?.members ?? [];
  const { audit } = table.reading;
  const labels = JSON.stringify(query.labels ?? []);
  const pageOf = <T>(items: T[], page: number, size: number) =>
    items.slice(page * size, (page + 1) * size);
  return {
    ...shown,
    ...table.reading,
    query,
    whyEmpty: whyEmpty(table),
    tally: table.tallies.find(([pair]) => JSON.stringify(pair) === labels)?.[1] as Tally,
    total: lines.length,
    lines: pageOf(sorted(lines, query.sort, query.descending, audit), query.page, shown.pageSize),
    top: sorted(lines, query.measure, true, audit).slice(
      0,
      query.by === "theme" ? TOP_THEMES : TOP_PAIRS,
    ),
    selected: selected ?? null,
    textTotal: members.length,
    texts: pageOf(members, query.text_page, shown.textPageSize).map(
      ([edit, score]) => ({ ...archive.excerpts[edit], score }) as ScoredExcerpt,
    ),
  };
}
