// Keeps automatic saves from regenerating, and saves checks that arrived after the user's save.

import { type Middleware, TextDocumentEdit, type WorkspaceEdit } from "vscode-languageclient/node";
import * as vscode from "vscode";
import { openDocument } from "./documents";

/**
 * Format-on-save and the code actions on save run before VS Code says why it saves, and they also run when Auto Save
 * follows the focus. A manual save loses nothing by these refusals, since it asks for its checks afterwards.
 */
export const withoutAutomaticSaves: Middleware = {
  provideDocumentFormattingEdits(document, options, token, next) {
    const settings = vscode.workspace.getConfiguration(undefined, document);
    const mayBeAutomatic = settings.get("editor.formatOnSave") === true && settings.get("files.autoSave") !== "off";
    return mayBeAutomatic ? [] : next(document, options, token);
  },
  provideCodeActions(document, range, context, token, next) {
    const isOnSave =
      context.triggerKind === vscode.CodeActionTriggerKind.Automatic &&
      context.only?.intersects(vscode.CodeActionKind.Source);
    return isOnSave ? [] : next(document, range, context, token);
  },
};

export class LateSaves {
  /** The version that the server's last edit gave each document. */
  private readonly versions = new WeakMap<vscode.TextDocument, number>();

  noteEdit(edit: WorkspaceEdit): void {
    for (const change of edit.documentChanges ?? []) {
      const document = TextDocumentEdit.is(change) ? openDocument(change.textDocument.uri) : undefined;
      if (document) {
        this.versions.set(document, document.version);
      }
    }
  }

  /** Saves the server's last edit, unless the user has typed since. */
  async save(uri: string): Promise<void> {
    const document = openDocument(uri);
    if (document && this.versions.get(document) === document.version) {
      await document.save();
    }
  }
}
