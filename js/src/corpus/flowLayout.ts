// A copy of the layout in views/corpus/flow.py, since an exported page has no kernel. One table of
// cases tests both.

const [WIDEST_BAND, LINE_HEIGHT, GAP] = [30, 13, 3];

export function bandWidths(values: number[]): number[] {
  const largest = Math.max(0, ...values.map(Math.abs)) || 1;
  return values.map((value) => Math.max(1, (WIDEST_BAND * Math.abs(value)) / largest));
}

/** Stacks the words of one side, and gives each band its place on its word. */
export function stacked(names: string[], widths: number[], top: number) {
  const centres: number[] = [];
  let bottom = top;
  const words = [...new Set(names)].map((name) => {
    const bands = names.flatMap((other, i) => (other === name ? [i] : []));
    const thickness = bands.reduce((sum, i) => sum + (widths[i] ?? 0), 0);
    const middle = bottom + Math.max(thickness, LINE_HEIGHT) / 2;
    let edge = middle - thickness / 2;
    for (const i of bands) {
      centres[i] = edge + (widths[i] ?? 0) / 2;
      edge += widths[i] ?? 0;
    }
    bottom += Math.max(thickness, LINE_HEIGHT) + GAP;
    return { name, middle, thickness, bands };
  });
  return { words, centres, bottom };
}
