import type { Client } from "./client";
import type { Request } from "./protocol";

type Part = [name: string, request: Request];

/** Browsers refuse a larger canvas. */
const LONGEST_SIDE = 16000;

async function rasterised(svg: string): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const scale = Math.min(3, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

const FORMATS = {
  SVG: async (svg: string) => new Blob([svg], { type: "image/svg+xml" }),
  PNG: rasterised,
  // The BOM tells Excel that the file is UTF-8.
  CSV: async (csv: string) => new Blob(["\ufeff", csv], { type: "text/csv" }),
};
type Format = keyof typeof FORMATS;

async function download(client: Client, [name, request]: Part, format: Format): Promise<void> {
  const { content } = await client.ask(request);
  if (typeof content !== "string") return;
  try {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await FORMATS[format](content));
    link.download = `${name.replace(" ", "-")}.${format}`.toLowerCase();
    link.click();
    // Safari reads the file some time after the click.
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    client.fail(`This browser could not make the ${format} file: ${error}`);
  }
}

interface Props {
  client: Client;
  figure?: Part;
  table: Part;
  enabled?: boolean;
}

/** The kernel makes each file, so it is the one that `export` writes. */
export function Downloads({ client, figure, table, enabled = true }: Props) {
  if (!client.makesFiles) return null;
  const offer = (part: Part, format: Format) => (
    <button
      type="button"
      aria-label={`Download the ${part[0]} as ${format}`}
      title={`Download the ${part[0]} as ${format}`}
      aria-disabled={!enabled}
      onClick={() => enabled && download(client, part, format)}
    >
      {format}
    </button>
  );
  return (
    <div class="group muted downloads">
      <span>Download</span>
      {figure && offer(figure, "SVG")}
      {figure && offer(figure, "PNG")}
      {offer(table, "CSV")}
    </div>
  );
}
