// Asks the user for what a view's parameters leave open: RUN lines and passes.

import * as vscode from "vscode";
import { whileCompiling } from "./feedback";
import * as protocol from "./protocol";
import type { Server } from "./server";

/** Asks only where there is a choice. */
async function chooseAmong(runs: protocol.Run[], placeHolder: string): Promise<number | undefined> {
  if (runs.length === 0) {
    throw new Error("No RUN line compiles this test.");
  }
  const items = runs.map(({ run, label, line, command }) => ({
    run,
    label,
    description: `line ${line + 1}`,
    detail: command,
  }));
  return (
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true })
  )?.run;
}

export async function chooseRun(server: Server, uri: string): Promise<number | undefined> {
  return chooseAmong(await server.request(protocol.runs, { uri }), "Which RUN line?");
}

async function chooseSides(server: Server, params: protocol.ViewParams): Promise<protocol.ViewParams | undefined> {
  const runs = await server.request(protocol.runs, { uri: params.uri });
  if (runs.length < 2) {
    throw new Error("A comparison needs two RUN lines that compile the test.");
  }
  const run = params.run ?? (runs.length === 2 ? runs[0]?.run : await chooseAmong(runs, "Compare which RUN line?"));
  if (run === undefined) {
    return undefined;
  }
  const otherRun = await chooseAmong(
    runs.filter((other) => other.run !== run),
    "With which RUN line?",
  );
  return otherRun === undefined ? undefined : { ...params, run, otherRun };
}

async function choosePass(server: Server, params: protocol.ViewParams): Promise<protocol.ViewParams | undefined> {
  const { uri, position, anchor } = params;
  const run = params.run ?? (await chooseRun(server, uri));
  if (run === undefined) {
    return undefined;
  }
  const passes = await whileCompiling(server.request(protocol.passes, { uri, position, anchor, run }));
  if (passes.length === 0) {
    void vscode.window.showInformationMessage("No pass of this RUN line changes the function.");
    return undefined;
  }
  const items = passes.map(({ pass, name }) => ({ pass, label: name }));
  const choice = await vscode.window.showQuickPick(items, { placeHolder: "The passes that changed this function" });
  return choice && { ...params, run, pass: choice.pass };
}

/** The parameters with every choice made, or nothing if the user backs out. */
export async function completeParams(
  server: Server,
  params: protocol.ViewParams,
): Promise<protocol.ViewParams | undefined> {
  if (params.kind === "compare" && typeof params.otherRun !== "number") {
    return chooseSides(server, params);
  }
  if (params.kind === "pass" && typeof params.pass !== "number") {
    return choosePass(server, params);
  }
  if ((params.kind === "output" || params.kind === "reproducer") && typeof params.run !== "number") {
    const run = await chooseRun(server, params.uri);
    return run === undefined ? undefined : { ...params, run };
  }
  return params;
}
