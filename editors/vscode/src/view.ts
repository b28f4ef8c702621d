// An open view of a test: asks the server for it again and again, and keeps its panes current.

import * as vscode from "vscode";
import { fileName } from "./documents";
import { messageOf } from "./feedback";
import type { Panes } from "./panes";
import * as protocol from "./protocol";
import type { Server } from "./server";

export class OpenView {
  readonly uris: [vscode.Uri] | [vscode.Uri, vscode.Uri];
  private pending?: vscode.CancellationTokenSource;

  constructor(
    private readonly server: Server,
    private readonly panes: Panes,
    readonly params: protocol.ViewParams,
    public view: protocol.View,
  ) {
    const name = fileName(params.uri).replace(/\.\w+$/, "");
    const create = (pane: protocol.Pane) => panes.create(params.kind, name, pane.language);
    const [first, second] = view.panes;
    this.uris = second ? [create(first), create(second)] : [create(first)];
    this.fill();
  }

  get isRefreshing(): boolean {
    return this.pending !== undefined;
  }

  async show(): Promise<void> {
    const [first, second] = this.uris;
    if (second) {
      await vscode.commands.executeCommand("vscode.diff", first, second, this.view.title, { preview: false });
    } else {
      await vscode.window.showTextDocument(first, {
        viewColumn: vscode.ViewColumn.Beside,
        preserveFocus: true,
        preview: false,
      });
    }
  }

  async refresh(): Promise<void> {
    this.cancel();
    const request = (this.pending = new vscode.CancellationTokenSource());
    const answer = await this.server
      .request(protocol.view, this.params, request.token)
      .catch((error: unknown) => this.failure(error));
    if (this.pending === request) {
      this.pending = undefined;
      this.view = answer;
      this.fill();
    }
  }

  cancel(): void {
    this.pending?.cancel();
    this.pending = undefined;
  }

  /** Keeps `position` in its function while lines come and go above it. */
  track(changes: readonly vscode.TextDocumentContentChangeEvent[]): void {
    for (const { range, text } of changes) {
      const line = this.params.position?.line;
      if (line !== undefined && range.end.line <= line && range.start.isBeforeOrEqual(new vscode.Position(line, 0))) {
        const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
        this.params.position = { line: line + added, character: 0 };
      }
    }
  }

  /** The reason in place of the output, at a version that no document has, so that it cannot be accepted. */
  private failure(error: unknown): protocol.View {
    const pane = { ...this.view.panes[0], text: messageOf(error).replace(/^/gm, "; "), links: [] };
    return { title: "No output", version: -1, stale: false, panes: [pane] };
  }

  private fill(): void {
    const header = [{ title: this.view.title, command: "" }];
    if (this.params.kind === "assembly") {
      header[0] = { title: `${this.view.title} $(chevron-down)`, command: "wavecheck.chooseRun" };
    }
    if (this.view.stale) {
      header.push({ title: "$(warning) last good output", command: "" });
    }
    const actions = header.map((action) => ({ ...action, arguments: [this.uris[0]] }));
    this.uris.forEach((uri, index) => this.panes.set(uri, this.view.panes[index]?.text ?? "", actions));
  }
}
