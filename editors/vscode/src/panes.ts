// Read-only documents that hold the panes of views, each with a header line of actions.

import * as vscode from "vscode";
import type { Pane } from "./protocol";

const scheme = "wavecheck";
const extensions: Record<Pane["language"], string> = { asm: "amdgcn", llvm: "ll", mir: "mir" };

/** The URIs of the panes that a tab shows. */
function panesOf({ input }: vscode.Tab): vscode.Uri[] {
  const uris =
    input instanceof vscode.TabInputTextDiff
      ? [input.original, input.modified]
      : input instanceof vscode.TabInputText
        ? [input.uri]
        : [];
  return uris.filter((uri) => uri.scheme === scheme);
}

const allTabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);

export const tabsOf = (pane: vscode.Uri) =>
  allTabs().filter((tab) => panesOf(tab).some((uri) => uri.path === pane.path));

export class Panes implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly contents = new Map<string, { text: string; header: vscode.Command[] }>();
  private readonly textChanges = new vscode.EventEmitter<vscode.Uri>();
  private readonly headerChanges = new vscode.EventEmitter<void>();
  private readonly closes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.textChanges.event;
  readonly onDidChangeCodeLenses = this.headerChanges.event;
  readonly onDidClose = this.closes.event;
  private count = 0;

  constructor(subscriptions: vscode.ExtensionContext["subscriptions"]) {
    subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme }, this),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const uri of closed.flatMap(panesOf).filter((pane) => tabsOf(pane).length === 0)) {
          this.contents.delete(uri.path);
          this.closes.fire(uri);
        }
      }),
    );
    // Views restored from the last window have nothing behind them.
    void vscode.window.tabGroups.close(allTabs().filter((tab) => panesOf(tab).length > 0));
  }

  /** A new pane. The menus of package.json go by `kind`, and the tab shows `name`. */
  create(kind: string, name: string, language: Pane["language"]): vscode.Uri {
    const path = `/${kind}/${++this.count}/${name.replaceAll("/", "_")}.${extensions[language]}`;
    return vscode.Uri.from({ scheme, path });
  }

  set(uri: vscode.Uri, text: string, header: vscode.Command[]): void {
    this.contents.set(uri.path, { text, header });
    this.textChanges.fire(uri);
    this.headerChanges.fire();
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.contents.get(uri.path)?.text ?? "";
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const header = this.contents.get(uri.path)?.header ?? [];
    return header.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }
}
