// Read-only documents that hold the panes of views.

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

interface Content {
  text: string;
  header?: vscode.Command;
  /** Why the text is not to be trusted. */
  warning?: string;
}

export class Panes implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly contents = new Map<string, Content>();
  private readonly faded = vscode.window.createTextEditorDecorationType({ opacity: "0.55" });
  private readonly banner = vscode.window.createTextEditorDecorationType({
    before: {
      color: new vscode.ThemeColor("editor.background"),
      backgroundColor: new vscode.ThemeColor("editorWarning.foreground"),
      margin: "0 1em 0 0",
    },
  });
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
      this.faded,
      this.banner,
      vscode.window.onDidChangeVisibleTextEditors(() => this.drawWarnings()),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.drawWarnings([textEditor])),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === scheme) {
          this.drawWarnings();
        }
      }),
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

  set(uri: vscode.Uri, content: Content): void {
    const old = this.contents.get(uri.path);
    this.contents.set(uri.path, content);
    this.textChanges.fire(uri);
    // A click on a header that is being drawn again is lost.
    if (old?.header?.title !== content.header?.title) {
      this.headerChanges.fire();
    }
    this.drawWarnings();
  }

  /** A diff shows no code lenses, and a first line scrolls out of sight. So a warning stays at the top of the editor. */
  private drawWarnings(editors = vscode.window.visibleTextEditors): void {
    for (const editor of editors.filter(({ document }) => document.uri.scheme === scheme)) {
      const warning = this.contents.get(editor.document.uri.path)?.warning;
      const top = editor.visibleRanges[0]?.start.line ?? 0;
      // Sticky scroll covers the first lines of an editor that has scrolled.
      const line = top === 0 ? 0 : top + 2;
      const range = new vscode.Range(line, 0, line, 0);
      editor.setDecorations(this.faded, warning ? [new vscode.Range(0, 0, editor.document.lineCount, 0)] : []);
      editor.setDecorations(
        this.banner,
        warning ? [{ range, renderOptions: { before: { contentText: ` ${warning} ` } } }] : [],
      );
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.contents.get(uri.path)?.text ?? "";
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const header = this.contents.get(uri.path)?.header;
    return header ? [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), header)] : [];
  }
}
