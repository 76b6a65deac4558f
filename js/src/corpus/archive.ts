// Filters, sorts and pages what views/corpus/archive.py wrote, as navigator.py does in a kernel.
// One table of cases tests both.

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

interface HeldLine extends Line {
  members: ArchivedLine[5];
  /** Its whole words, for a search. */
  names: string[];
  /** What stays the same in another table. A theme's names do not. */
  identity: string;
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

/** As in results/edit_table.py. A browser has no case folding, but these steps come to the same. */
export function folded(text: string): string {
  const composed = (some: string) =>
    some
      .replace(/[\p{L}\p{M}]+/gu, (letters) => letters.normalize("NFKC"))
      .replace(/([\p{L}\p{M}\p{N}_])’(?=[\p{L}\p{N}_])/gu, "$1'");
  return composed(caseless(composed(text)));
}

const caseless = (text: string) =>
  text
    .replace(/[^ı]+/g, (run) => run.toLowerCase().toUpperCase().toLowerCase())
    .replaceAll("ς", "σ");

const unpacked = new WeakMap<ArchivedTable, HeldLine[]>();

function linesOf({ words }: Archive, table: ArchivedTable): HeldLine[] {
  const unpack = ([id, keys, sum, count, interval, members]: ArchivedLine) => {
    const named = table.columns.map((column, i) => [column, words[keys[i] ?? 0] ?? ""] as const);
    const isName = ([column]: readonly string[]) => column?.startsWith("word");
    const lasting = table.grouping.by === "theme" ? named.filter((key) => !isName(key)) : named;
    return {
      ...Object.fromEntries(named.map(([key, word]) => [key, shortened(word, LONGEST_PHRASE)])),
      ...{ id, sum, count, mean: sum / count, interval: interval ?? undefined, members },
      names: named.filter(isName).map(([, word]) => caseless(word)),
      identity: JSON.stringify(lasting),
    } as HeldLine;
  };
  const lines = unpacked.get(table) ?? table.lines.map(unpack);
  unpacked.set(table, lines);
  return lines;
}

/** Gives the edits in which the search finds a theme, whose name has only a few of its words. */
function finder({ words, phrases }: Archive, { search, by }: Query) {
  const wanted = by === "theme" && folded(search.trim());
  return ({ members }: HeldLine) =>
    wanted
      ? members.filter(([edit]) =>
          phrases[edit]?.some((i) => caseless(words[i] ?? "").includes(wanted)),
        )
      : [];
}

function matching(archive: Archive, lines: HeldLine[], query: Query): HeldLine[] {
  const { min_count, labels } = query;
  const [wanted, found] = [folded(query.search.trim()), finder(archive, query)];
  return lines.filter(
    (line) =>
      line.count >= min_count &&
      (!labels || (line.label_a === labels[0] && line.label_b === labels[1])) &&
      (line.names.some((name) => name.includes(wanted)) || found(line).length > 0),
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

function whyEmpty({ legend, lines, total, grouping }: ArchivedTable): string {
  if (grouping.by === "theme" && lines.some(([, , , edits, , held]) => held.length < edits))
    return "Nothing matches in the themes' names, or in the texts that this file holds.";
  if (lines.length === total) return legend.whyEmpty;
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
    const same = all.find(
      (line) => line.identity === (shown.selected as HeldLine | null)?.identity,
    );
    query.selected = same?.id ?? null;
  }
  const lines = matching(archive, all, query);
  const selected = lines.find((line) => line.id === query.selected);
  const found = selected ? finder(archive, query)(selected) : [];
  const members = found.length ? found : (selected?.members ?? []);
  const { audit } = table.legend;
  const labels = JSON.stringify(query.labels ?? []);
  const pageOf = <T>(items: T[], page: number, size: number) =>
    items.slice(page * size, (page + 1) * size);
  return {
    ...shown,
    ...table.legend,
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
    searched: found.length ? query.search.trim() : "",
    textTotal: members.length,
    texts: pageOf(members, query.text_page, shown.textPageSize).map(
      ([edit, score, isReversed]) =>
        ({ ...archive.excerpts[edit], score, isReversed }) as ScoredExcerpt,
    ),
  };
}
