import { classes } from "../format";

interface Props {
  old: string;
  replacement: string;
  score: number;
}

export function Change({ old, replacement, score }: Props) {
  return (
    <span
      class={classes({ change: true, against: score < 0 })}
      style={{ "--weight": Math.min(1, Math.abs(score)) }}
    >
      {old && <del>{old}</del>}
      {old && replacement && " "}
      {replacement && <ins>{replacement}</ins>}
    </span>
  );
}
