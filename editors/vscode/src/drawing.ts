// Lays a control-flow graph out and draws it as SVG.

import { Graph, layout } from "@dagrejs/dagre";
import type { GraphBlock } from "./protocol";

const characterWidth = 7.3;
const lineHeight = 16;
const padding = 8;
const mostLines = 12;
const longestLine = 72;

export const escaped = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function linesOf({ title, code, loopHeader, divergent }: GraphBlock): string[] {
  const heading = [title, ...(loopHeader ? ["loop header"] : []), ...(divergent ? ["divergent branch"] : [])];
  // A block's last instructions are its branches.
  const half = mostLines / 2;
  const shown =
    code.length > mostLines + 1
      ? [...code.slice(0, half), `… ${code.length - mostLines} more`, ...code.slice(-half)]
      : code;
  return [heading.join(" · "), ...shown].map((line) =>
    line.length > longestLine ? `${line.slice(0, longestLine - 1)}…` : line,
  );
}

/** A block that is in the test has its line in `data-line`. */
export function draw(blocks: GraphBlock[]): string {
  const graph = new Graph().setGraph({ marginx: 20, marginy: 20, ranksep: 40 });
  const nodes = blocks.map((block, index) => {
    const lines = linesOf(block);
    const width = Math.max(...lines.map((line) => line.length)) * characterWidth + 2 * padding;
    const box = { x: 0, y: 0, width, height: lines.length * lineHeight + 2 * padding };
    graph.setNode(String(index), box);
    return { block, lines, box };
  });
  const edges = blocks.flatMap((block, index) =>
    block.successors.map((successor) => {
      const route = { points: [] as { x: number; y: number }[] };
      graph.setEdge(String(index), String(successor), route);
      return {
        route,
        classes: `${block.divergent ? "divergent" : ""} ${block.backEdges.includes(successor) ? "back" : ""}`,
      };
    }),
  );
  // This fills in the boxes and the routes.
  layout(graph);

  const arrows = edges.map(({ route, classes }) => {
    const points = route.points.map(({ x, y }) => `${x},${y}`).join(" ");
    return `<polyline class="edge ${classes}" points="${points}" marker-end="url(#arrow)"/>`;
  });
  const boxes = nodes.map(({ block, lines, box: { x, y, width, height } }) => {
    const link = typeof block.line === "number" ? ` data-line="${block.line}" tabindex="0" role="link"` : "";
    const classes = `block ${block.divergent ? "divergent" : ""} ${block.loopDepth > 0 ? "loop" : ""}`;
    const text = lines.map(
      (line, index) => `<text x="${padding}" y="${padding + (index + 0.75) * lineHeight}">${escaped(line)}</text>`,
    );
    return `<g class="${classes}"${link} transform="translate(${x - width / 2} ${y - height / 2})">
      <rect width="${width}" height="${height}" rx="4"/>${text.join("")}</g>`;
  });
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return `<svg width="${width}" height="${height}">
    <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto">
      <path d="M0 0L8 4L0 8z"/></marker>${arrows.join("")}${boxes.join("")}</svg>`;
}

export const style = `
  svg { font: 12px var(--vscode-editor-font-family), monospace; }
  text, marker path { fill: var(--vscode-editor-foreground); }
  text:first-of-type { font-weight: bold; }
  rect { fill: var(--vscode-editorWidget-background); stroke: var(--vscode-descriptionForeground); }
  .edge { fill: none; stroke: var(--vscode-descriptionForeground); }
  .loop rect { fill: var(--vscode-editor-inactiveSelectionBackground); }
  .divergent rect, .edge.divergent { stroke: var(--vscode-charts-red); stroke-width: 1.5; }
  .back { stroke-dasharray: 5 3; }
  [data-line] { cursor: pointer; }`;
