// The server's extensions to LSP, as docs/protocol.md describes them.

import { NotificationType, type Position, type Range, RequestType } from "vscode-languageclient/node";

export type Verdict = "pass" | "fail" | "xfail" | "xpass" | "unsupported" | "unresolved";

export interface TestParams {
  uri: string;
}

export interface Status extends TestParams {
  version: number;
  compiler: string;
  reason: string;
  busy: boolean;
  verdict?: Verdict | null;
}

export interface Run {
  run: number;
  line: number;
  label: string;
  command: string;
}

export interface ViewParams extends TestParams {
  kind: "assembly" | "output" | "compare" | "preview" | "pass" | "reproducer" | "graph" | "sourceGraph" | "explain";
  position?: Position;
  run?: number;
  otherRun?: number;
  pass?: number;
  anchor?: string;
  step?: number;
}

export interface Pane {
  title: string;
  language: "asm" | "llvm" | "mir";
  text: string;
  links: [sourceLine: number, paneLine: number][];
}

export interface View {
  title: string;
  version: number;
  stale: boolean;
  anchor: string;
  range?: Range | null;
  panes: [Pane] | [Pane, Pane];
  graph?: GraphBlock[];
}

export interface GraphBlock {
  title: string;
  code: string[];
  successors: number[];
  backEdges: number[];
  loopDepth: number;
  loopHeader: boolean;
  divergent: boolean;
  line: number | null;
}

export interface Failure {
  range: Range;
  message: string;
  expected?: string | null;
  actual?: string | null;
}

/** Its line counts from 1. */
export interface Place {
  path: string;
  line: number;
}

/** Its RUN lines count from 1. */
export interface FunctionPlace extends Place {
  function: string;
  runs: [number, ...number[]];
}

export interface Row extends FunctionPlace {
  prefix: string;
  trend: "worse" | "better" | "even" | "renumbered";
  attention: string[];
}

export interface Diff {
  summary: Row[];
  edited: Row[];
  groups: { title: string; places: FunctionPlace[] }[];
  notes: (Place & { function?: string | null; message: string })[];
}

export interface DiffParams extends TestParams {
  revisions?: string;
}

export interface FunctionParams extends DiffParams {
  function: string;
  run: number;
}

export const status = new NotificationType<Status>("wavecheck/status");
export const save = new NotificationType<TestParams>("wavecheck/save");
export const debug = new NotificationType<ViewParams>("wavecheck/debug");
export const show = new NotificationType<ViewParams>("wavecheck/show");
export const outdated = new NotificationType<{ uris: string[] }>("wavecheck/outdated");

export const runs = new RequestType<TestParams, Run[], void>("wavecheck/runs");
export const view = new RequestType<ViewParams, View, void>("wavecheck/view");
export const passes = new RequestType<Omit<ViewParams, "kind">, { pass: number; name: string }[], void>(
  "wavecheck/passes",
);
export const diff = new RequestType<DiffParams, Diff, void>("wavecheck/diff");
export const diffFunction = new RequestType<FunctionParams, Pick<View, "title" | "panes">, void>(
  "wavecheck/diffFunction",
);
export const debuggee = new RequestType<
  Omit<ViewParams, "kind">,
  { program: string; args: string[]; cwd: string; terminal: string[] | null },
  void
>("wavecheck/debuggee");
export const checkRanges = new RequestType<TestParams, { startLine: number; endLine: number }[], void>(
  "wavecheck/checkRanges",
);
export const toolchains = new RequestType<
  TestParams,
  { label: string; detail: string; llvmBin: string | null }[],
  void
>("wavecheck/toolchains");
export const check = new RequestType<TestParams, { verdict: Verdict; failures: Failure[] }, void>("wavecheck/check");
export const updateFailing = new RequestType<
  { uris: string[] },
  { updated: string[]; left: { uri: string; reason: string }[] },
  void
>("wavecheck/updateFailing");
