// Links a test and its assembly view: the cursor in one marks and reveals lines in the other.

import * as vscode from "vscode";
import type { Position } from "vscode-languageclient/node";
import type { OpenView } from "./view";

const editorsOf = (uri: string) =>
  vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.toString() === uri);

export class Links implements vscode.Disposable {
  private readonly mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.wordHighlightStrongBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.wordHighlightStrongForeground"),
  });

  /** Shows the function at the cursor of the test. */
  async follow(assembly: OpenView): Promise<void> {
    const { range } = assembly.view;
    const line = this.cursor(assembly)?.line;
    // An answer on its way may be for a function that the cursor has left again.
    if (line !== undefined && (!assembly.isCurrent || !range || line < range.start.line || line > range.end.line)) {
      await assembly.refresh({ position: this.cursor(assembly) });
    }
    this.draw(assembly);
  }

  cursor(assembly: OpenView): Position | undefined {
    const editor = this.testEditor(assembly);
    return editor && { line: editor.selection.active.line, character: 0 };
  }

  /** Marks what is linked to the cursor of the test, or of the assembly while that is the active editor. */
  draw(assembly: OpenView): void {
    const test = this.testEditor(assembly);
    const [pane] = editorsOf(assembly.uris[0].toString());
    if (!test || !pane) {
      this.clear(assembly);
      return;
    }
    const fromPane = vscode.window.activeTextEditor === pane;
    const [from, to, here, there] = fromPane ? ([pane, test, 1, 0] as const) : ([test, pane, 0, 1] as const);
    const links = assembly.isCurrent ? assembly.view.panes[0].links : [];
    const lines = links
      .filter((link) => link[here] === from.selection.active.line)
      .map((link) => new vscode.Range(link[there], 0, link[there], 0));
    from.setDecorations(this.mark, []);
    to.setDecorations(this.mark, lines);
    if (lines[0]) {
      to.revealRange(lines[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  clear(assembly: OpenView): void {
    for (const editor of editorsOf(assembly.test)) {
      editor.setDecorations(this.mark, []);
    }
  }

  private testEditor(assembly: OpenView): vscode.TextEditor | undefined {
    const editors = editorsOf(assembly.test);
    return editors.find((editor) => editor === vscode.window.activeTextEditor) ?? editors[0];
  }

  dispose(): void {
    this.mark.dispose();
  }
}
