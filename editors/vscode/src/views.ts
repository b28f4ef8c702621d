// All open views: opens them, routes edits and cursor moves to them, and acts on their buttons.

import * as vscode from "vscode";
import { chooseRun, completeParams } from "./choices";
import { openDocument } from "./documents";
import { whileCompiling } from "./feedback";
import { Links } from "./links";
import { Panes, tabsOf } from "./panes";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { OpenView } from "./view";

export class Views {
  private open: OpenView[] = [];
  private readonly links = new Links();
  private readonly panes: Panes;

  constructor(
    private readonly server: Server,
    subscriptions: vscode.ExtensionContext["subscriptions"],
  ) {
    this.panes = new Panes(subscriptions);
    subscriptions.push(
      this.links,
      this.panes.onDidClose((uri) => this.forget(uri)),
      server.onStatus((status) => this.compiled(status)),
      vscode.workspace.onDidChangeTextDocument((event) => this.changed(event)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.moved(textEditor)),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.moved(editor)),
    );
  }

  /** The view that a pane belongs to. */
  withPane(pane: vscode.Uri | undefined): OpenView | undefined {
    return this.open.find((view) => view.uris.some((uri) => uri.toString() === pane?.toString()));
  }

  async show(request: protocol.ViewParams): Promise<void> {
    const params = await completeParams(this.server, request);
    if (!params) {
      return;
    }
    const existing = params.kind === "assembly" ? this.assemblyOf(params.uri) : undefined;
    if (existing) {
      Object.assign(existing.params, { position: params.position, run: params.run ?? existing.params.run });
      await existing.refresh();
      const viewColumn = tabsOf(existing.uris[0])[0]?.group.viewColumn;
      await vscode.window.showTextDocument(existing.uris[0], { viewColumn, preserveFocus: true });
      this.links.draw(existing);
      return;
    }

    const view = await whileCompiling(this.server.request(protocol.view, params));
    const [first, second] = view.panes;
    if (params.kind === "reproducer") {
      await vscode.window.showTextDocument(
        await vscode.workspace.openTextDocument({ language: first.language, content: first.text }),
      );
    } else if (params.kind === "preview" && first.text === second?.text) {
      void vscode.window.showInformationMessage("Regeneration would change nothing.");
    } else {
      const opened = new OpenView(this.server, this.panes, params, view);
      this.open.push(opened);
      await opened.show();
      if (params.kind === "assembly") {
        this.links.draw(opened);
      }
    }
  }

  async showAnotherRun(test: Omit<protocol.ViewParams, "kind">): Promise<void> {
    const run = await chooseRun(this.server, test.uri);
    if (run !== undefined) {
      await this.show({ ...test, kind: "assembly", run });
    }
  }

  async closePreview(pane: vscode.Uri | undefined, accept: boolean): Promise<void> {
    const preview = this.withPane(pane);
    if (!preview) {
      return;
    }
    if (accept) {
      await this.server.update({ uri: preview.params.uri, version: preview.view.version });
    }
    await vscode.window.tabGroups.close(tabsOf(preview.uris[0]));
  }

  private assemblyOf(test: string): OpenView | undefined {
    return this.open.find(({ params }) => params.kind === "assembly" && params.uri === test);
  }

  private compiled({ uri, busy, version }: protocol.Status): void {
    if (busy || version !== openDocument(uri)?.version) {
      return;
    }
    // After an edit the same number can stand for another pass.
    for (const view of this.open.filter(({ params }) => params.uri === uri && params.kind !== "pass")) {
      void view.refresh().then(() => {
        if (view === this.assemblyOf(uri)) {
          this.links.draw(view);
        }
      });
    }
  }

  private changed({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const view of this.open.filter(({ params }) => params.uri === document.uri.toString())) {
      view.track(contentChanges);
    }
    // A pane gets its text some time after it was set, and marks made before that have moved.
    const owner = this.withPane(document.uri);
    if (owner?.params.kind === "assembly") {
      this.links.draw(owner);
    }
  }

  private moved(editor: vscode.TextEditor | undefined): void {
    if (!editor || editor !== vscode.window.activeTextEditor) {
      return;
    }
    const { uri } = editor.document;
    const assembly = this.assemblyOf(uri.toString());
    const owner = this.withPane(uri);
    if (assembly) {
      void this.links.follow(assembly);
    } else if (owner?.params.kind === "assembly") {
      this.links.draw(owner);
    }
  }

  private forget(pane: vscode.Uri): void {
    const view = this.withPane(pane);
    view?.cancel();
    if (view?.params.kind === "assembly") {
      this.links.clear(view);
    }
    this.open = this.open.filter((other) => other !== view);
  }
}
