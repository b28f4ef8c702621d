// An open view of a test: asks the server for it again and again, and says so while it is out of date.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { fileName, openDocument } from "./documents";
import { messageOf } from "./feedback";
import { type Panes, tabsOf } from "./panes";
import * as protocol from "./protocol";
import type { Server } from "./server";

/** A view that catches up sooner than this is not marked, as that would only flicker. */
const noticeable = 300;

type Change = Pick<protocol.ViewParams, "position" | "run" | "step">;

export class OpenView {
  readonly test: string;
  readonly kind: protocol.ViewParams["kind"];
  uris: [vscode.Uri] | [vscode.Uri, vscode.Uri];
  /** What the user has asked for since the last answer. */
  private change: Change = {};
  private pending?: vscode.CancellationTokenSource;
  /** Why there is nothing to show. `view` is then the last that there was. */
  private problem?: string;
  private timer?: NodeJS.Timeout;
  private isLate = false;
  private tabName: string;
  private renaming = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly panes: Panes,
    params: protocol.ViewParams,
    public view: protocol.View,
  ) {
    this.test = params.uri;
    this.kind = params.kind;
    this.tabName = this.name;
    this.uris = this.createPanes();
    this.fill();
  }

  /** Whether the panes show the test's present text, and will stay as they are. */
  get isCurrent(): boolean {
    return !this.pending && this.problem === undefined && this.view.version === openDocument(this.test)?.version;
  }

  async show(options?: vscode.TextDocumentShowOptions & { background: boolean }): Promise<void> {
    const [first, second] = this.uris;
    if (second) {
      await vscode.commands.executeCommand("vscode.diff", first, second, this.tabName, { preview: false, ...options });
    } else {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      await vscode.commands.executeCommand("vscode.open", first, { preview: false, ...beside, ...options });
    }
  }

  async refresh(change: Change = {}): Promise<void> {
    this.pending?.cancel();
    this.expire();
    const request = (this.pending = new vscode.CancellationTokenSource());
    this.change = { ...this.change, ...change, step: (this.change.step ?? 0) + (change.step ?? 0) };
    const params = { uri: this.test, kind: this.kind, anchor: this.view.anchor, ...this.change };
    const answer = await this.server.request(protocol.view, params, request.token).then(
      (view) => ({ view }),
      (error: unknown) => ({ error }),
    );
    if (this.pending !== request) {
      return;
    }
    this.pending = undefined;
    if ("view" in answer) {
      [this.view, this.problem, this.change] = [answer.view, undefined, {}];
    } else if (answer.error instanceof ResponseError && answer.error.code === LSPErrorCodes.ContentModified) {
      // The status that follows the edit asks again.
      return;
    } else if (params.step) {
      void vscode.window.showInformationMessage(`wavecheck: ${messageOf(answer.error)}`);
      this.change = {};
      return this.refresh();
    } else {
      [this.problem, this.change] = [messageOf(answer.error), { run: params.run }];
    }
    if (this.problem !== undefined || this.isCurrent) {
      clearTimeout(this.timer);
      [this.timer, this.isLate] = [undefined, false];
    }
    this.fill();
    await (this.renaming = this.renaming.then(() => this.renameTab()));
  }

  /** Marks the view as out of date, unless an answer for the test's present text comes soon. */
  expire(): void {
    this.timer ??= setTimeout(() => {
      this.isLate = true;
      this.fill();
    }, noticeable);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.pending?.cancel();
    this.pending = undefined;
  }

  /** The assembly's title changes with the cursor, so that is in its header. */
  private get name(): string {
    const [first, second] = this.view.panes;
    const stem = fileName(this.test).replace(/\.\w+$/, "");
    return second ? this.view.title : [stem, ...(this.kind === "assembly" ? [] : [first.title]), this.kind].join(".");
  }

  private get warning(): string | undefined {
    if (this.isLate) {
      return openDocument(this.test) ? "Out of date" : "Out of date: the test is closed";
    }
    return this.view.stale && this.problem === undefined ? "Last good output: the test does not compile" : undefined;
  }

  private createPanes(): OpenView["uris"] {
    const [first, second] = this.view.panes;
    const create = (pane: protocol.Pane) => this.panes.create(this.kind, this.tabName, pane.language);
    return second ? [create(first), create(second)] : [create(first)];
  }

  /** VS Code cannot rename a tab, so a new one takes its place. */
  private async renameTab(): Promise<void> {
    const [old] = this.uris;
    const [tab] = tabsOf(old);
    if (tab && this.tabName !== this.name) {
      this.tabName = this.name;
      this.uris = this.createPanes();
      this.fill();
      const hasFocus = tab.isActive && tab.group.isActive;
      // Only a tab that opens in the background leaves the active group alone. It comes forward as the old one closes.
      await this.show({ viewColumn: tab.group.viewColumn, preserveFocus: true, background: true });
      await vscode.window.tabGroups.close(tabsOf(old), !hasFocus);
    }
  }

  private fill(): void {
    const title = this.problem === undefined ? this.view.title : "No output";
    const header =
      this.kind === "assembly"
        ? { title: `${title} $(chevron-down)`, command: "wavecheck.chooseRun", arguments: [this.uris[0]] }
        : undefined;
    this.uris.forEach((uri, index) => {
      const text = this.problem?.replace(/^/gm, "; ") ?? this.view.panes[index]?.text ?? "";
      this.panes.set(uri, { text, header, warning: this.warning });
    });
  }
}
