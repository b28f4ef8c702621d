// The extension's entry point: puts its parts together and registers the commands.

import * as vscode from "vscode";
import { chooseCompiler, CompilerItem } from "./compiler";
import { debug } from "./debug";
import { isTest, recognizeMcTests } from "./documents";
import { reporting } from "./feedback";
import { showGraph } from "./graph";
import { Panes } from "./panes";
import * as protocol from "./protocol";
import { Review } from "./review";
import { Server } from "./server";
import { Testing } from "./testing";
import { Views } from "./views";

type Place = Omit<protocol.ViewParams, "kind">;

let running: Server | undefined;

/** The test and the function that a command is about: those of a view's pane, or those at the cursor. */
function placeOf(views: Views, resource: vscode.Uri | undefined): Place | undefined {
  const view = views.withPane(resource);
  if (view) {
    return { uri: view.test, anchor: view.view.anchor };
  }
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (candidate) => candidate?.document.uri.toString() === resource?.toString(),
  );
  return editor && isTest(editor.document)
    ? { uri: editor.document.uri.toString(), position: { line: editor.selection.active.line, character: 0 } }
    : undefined;
}

async function foldChecks(server: Server, uri: string): Promise<void> {
  const blocks = await server.request(protocol.checkRanges, { uri });
  // A single line has no fold of its own, and would fold the function around it.
  const selectionLines = blocks.filter((block) => block.endLine > block.startLine).map((block) => block.startLine);
  if (selectionLines.length > 0) {
    const viewColumn = vscode.window.visibleTextEditors.find(
      ({ document }) => document.uri.toString() === uri,
    )?.viewColumn;
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn });
    await vscode.commands.executeCommand("editor.fold", { selectionLines, levels: 1, direction: "down" });
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const { subscriptions } = context;
  const server = (running = new Server(context));
  recognizeMcTests(subscriptions);
  const panes = new Panes(subscriptions);
  const views = new Views(server, panes, subscriptions);
  const review = new Review(server, panes, subscriptions);
  const testing = new Testing(server, subscriptions);
  const compilerItem = new CompilerItem(server, subscriptions);

  const inTest = (action: (place: Place) => Promise<void>) => async (resource?: vscode.Uri) => {
    const place = placeOf(views, resource);
    if (!place) {
      throw new Error("Open a test first.");
    }
    // A view outlives its test's tab, and the server knows only open documents.
    await vscode.workspace.openTextDocument(vscode.Uri.parse(place.uri));
    await action(place);
  };
  const show = (kind: protocol.ViewParams["kind"]) => inTest((place) => views.show({ ...place, kind }));
  const commands: Record<string, (resource?: vscode.Uri) => Promise<void> | void> = {
    regenerate: inTest(({ uri }) => server.update({ uri })),
    preview: show("preview"),
    showAssembly: show("assembly"),
    compare: show("compare"),
    showOutput: show("output"),
    showPasses: show("pass"),
    extractReproducer: show("reproducer"),
    showGraph: inTest((place) => showGraph(server, { ...place, kind: "graph" })),
    showSourceGraph: inTest((place) => showGraph(server, { ...place, kind: "sourceGraph" })),
    extractFunction: inTest((place) => server.execute("extract", place)),
    reduceFailure: inTest(({ uri }) => server.execute("reduce", { uri })),
    stopReduction: inTest(({ uri }) => server.execute("stopReducing", { uri })),
    debugCompiler: inTest((place) => debug(server, place)),
    foldChecks: inTest(({ uri }) => foldChecks(server, uri)),
    chooseCompiler: inTest(({ uri }) => chooseCompiler(server, uri)),
    chooseRun: inTest((place) => views.showAnotherRun(place)),
    nextPass: (pane) => inTest(() => views.stepPass(pane, 1))(pane),
    previousPass: (pane) => inTest(() => views.stepPass(pane, -1))(pane),
    acceptPreview: (pane) => views.closePreview(pane, true),
    rejectPreview: (pane) => views.closePreview(pane, false),
    updateFailing: () => testing.updateFailing(),
    review: (resource) => review.start(resource),
    showLog: () => server.log.show(true),
    restart: () => server.start(),
  };
  for (const [name, action] of Object.entries(commands)) {
    subscriptions.push(
      vscode.commands.registerCommand(`wavecheck.${name}`, (argument: unknown) =>
        reporting(() =>
          action(argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri),
        ),
      ),
    );
  }

  const followEditor = () => {
    compilerItem.showFor(placeOf(views, vscode.window.activeTextEditor?.document.uri)?.uri);
  };
  subscriptions.push(
    vscode.commands.registerCommand("wavecheck.reviewFunction", (params: protocol.FunctionParams) =>
      reporting(() => review.showFunction(params)),
    ),
    server.onDebug((params) => reporting(() => debug(server, params))),
    server.onShow((params) => reporting(() => views.show(params))),
    vscode.window.onDidChangeActiveTextEditor(followEditor),
    // A document that gets another language is opened anew, in the same editor.
    vscode.workspace.onDidOpenTextDocument(followEditor),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.sendSettings()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.sendSettings()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("wavecheck.serverPath")) {
        await reporting(() => server.start());
      } else if (event.affectsConfiguration("wavecheck")) {
        await server.sendSettings();
      }
    }),
  );
  followEditor();
  await reporting(() => server.start());
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
