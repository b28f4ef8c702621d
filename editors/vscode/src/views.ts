// All open views: opens them, routes edits and cursor moves to them, and acts on their buttons.

import * as vscode from "vscode";
import { chooseRun, completeParams } from "./choices";
import { openDocument } from "./documents";
import { whileCompiling } from "./feedback";
import { Links } from "./links";
import { type Panes, tabsOf } from "./panes";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { OpenView } from "./view";

export class Views {
  private open: OpenView[] = [];
  private readonly links = new Links();

  constructor(
    private readonly server: Server,
    private readonly panes: Panes,
    subscriptions: vscode.ExtensionContext["subscriptions"],
  ) {
    subscriptions.push(
      this.links,
      this.panes.onDidClose((uri) => this.forget(uri)),
      server.onStatus((status) => this.compiled(status)),
      server.onStop(() => this.open.forEach((view) => view.expire())),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.of(uri.toString()).forEach((view) => view.expire())),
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
      await existing.refresh({ position: params.position, run: params.run });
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

  async stepPass(pane: vscode.Uri | undefined, step: number): Promise<void> {
    const view = this.withPane(pane)?.kind === "pass" ? this.withPane(pane) : undefined;
    await view?.refresh({ step });
  }

  async closePreview(pane: vscode.Uri | undefined, accept: boolean): Promise<void> {
    const preview = this.withPane(pane);
    if (!preview) {
      return;
    }
    if (accept) {
      const { anchor } = preview.view;
      const test = await vscode.workspace.openTextDocument(vscode.Uri.parse(preview.test));
      await this.server.update({ uri: preview.test, anchor });
      if (!vscode.window.visibleTextEditors.some(({ document }) => document === test)) {
        await vscode.window.showTextDocument(test);
      }
    }
    await vscode.window.tabGroups.close(tabsOf(preview.uris[0]));
  }

  private of(test: string): OpenView[] {
    return this.open.filter((view) => view.test === test);
  }

  private assemblyOf(test: string): OpenView | undefined {
    return this.of(test).find(({ kind }) => kind === "assembly");
  }

  private compiled({ uri, busy, version }: protocol.Status): void {
    for (const view of this.of(uri)) {
      if (busy || version !== openDocument(uri)?.version) {
        view.expire();
      } else if (view.kind === "assembly") {
        void view.refresh({ position: this.links.cursor(view) }).then(() => this.links.draw(view));
      } else {
        void view.refresh();
      }
    }
  }

  private changed({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length > 0) {
      this.of(document.uri.toString()).forEach((view) => view.expire());
    }
    // A pane gets its text some time after it was set, and marks made before that have moved.
    const owner = this.withPane(document.uri);
    if (owner?.kind === "assembly") {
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
    } else if (owner?.kind === "assembly") {
      this.links.draw(owner);
    }
  }

  private forget(pane: vscode.Uri): void {
    const view = this.withPane(pane);
    view?.dispose();
    if (view?.kind === "assembly") {
      this.links.clear(view);
    }
    this.open = this.open.filter((other) => other !== view);
  }
}
