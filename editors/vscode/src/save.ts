// Saves checks that arrived after the user's save.

import { TextDocumentEdit, type WorkspaceEdit } from "vscode-languageclient/node";
import type * as vscode from "vscode";
import { openDocument } from "./documents";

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
