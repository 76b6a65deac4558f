// A copy of the layout in views/corpus/flow.py, since an exported page has no kernel. One table of
// cases tests both.

const [WIDEST_BAND, ALL_BANDS, LINE_HEIGHT, GAP, HEADING] = [80, 200, 13, 3, 24];

/** One band that dwarfs the others gets the room that they leave. */
export function bandWidths(values: number[]): number[] {
  const sizes = values.map(Math.abs);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const unit = Math.max(Math.max(0, ...sizes) / WIDEST_BAND, total / ALL_BANDS) || 1;
  return sizes.map((size) => Math.max(1, size / unit));
}

/** Stacks the words of one side under their labels, and gives each band its place on its word. */
export function stacked(labels: string[], names: string[], widths: number[]) {
  const words: { name: string; middle: number; thickness: number; bands: number[] }[] = [];
  const centres: number[] = [];
  let bottom = 0;
  for (const label of new Set(labels)) {
    words.push({ name: label, middle: bottom + HEADING / 2, thickness: 0, bands: [] });
    bottom += HEADING;
    const own = labels.flatMap((other, i) => (other === label ? [i] : []));
    for (const name of new Set(own.map((i) => names[i] ?? ""))) {
      const bands = own.filter((i) => names[i] === name);
      const thickness = bands.reduce((sum, i) => sum + (widths[i] ?? 0), 0);
      const middle = bottom + Math.max(thickness, LINE_HEIGHT) / 2;
      let edge = middle - thickness / 2;
      for (const i of bands) {
        centres[i] = edge + (widths[i] ?? 0) / 2;
        edge += widths[i] ?? 0;
      }
      words.push({ name, middle, thickness, bands });
      bottom += Math.max(thickness, LINE_HEIGHT) + GAP;
    }
  }
  return { words, centres, bottom };
}
