// Says which documents are tests, and finds them by the URIs that the server sends.

import { posix } from "node:path";
import * as vscode from "vscode";

const mcLanguages: Record<string, string> = { ".s": "llvm-mc", ".txt": "llvm-mc-bytes" };

/** The patterns cover files that another extension's language has claimed. */
export const tests = [
  ...["file", "untitled"].flatMap((scheme) => ["llvm", "mir"].map((language) => ({ scheme, language }))),
  ...Object.values(mcLanguages).map((language) => ({ scheme: "file", language })),
  { scheme: "file", pattern: "**/*.{ll,mir}" },
];

export const isTest = (document: vscode.TextDocument) => vscode.languages.match(tests, document) > 0;

/** Most files with the extensions of llvm-mc's tests are something else, so the RUN lines decide. */
export function recognizeMcTests(subscriptions: vscode.ExtensionContext["subscriptions"]): void {
  // A change of language opens the document anew, and the user's choice is to stand.
  const seen = new WeakSet<vscode.TextDocument>();
  const recognize = (document: vscode.TextDocument) => {
    const language = mcLanguages[posix.extname(document.uri.path)];
    if (
      language &&
      !seen.has(document) &&
      /RUN:.*llvm-mc.*amdg/.test(document.getText(new vscode.Range(0, 0, 20, 0)))
    ) {
      seen.add(document);
      void vscode.languages.setTextDocumentLanguage(document, language);
    }
  };
  vscode.workspace.textDocuments.forEach(recognize);
  subscriptions.push(vscode.workspace.onDidOpenTextDocument(recognize));
}

export const isOutsideWorkspace = (uri: vscode.Uri) =>
  vscode.workspace.workspaceFolders !== undefined && vscode.workspace.getWorkspaceFolder(uri) === undefined;

/** A URI as VS Code spells it, which is not always as the server does. */
export const normalUri = (uri: string) => vscode.Uri.parse(uri).toString();

export const fileName = (uri: string) => posix.basename(vscode.Uri.parse(uri).path);

export function openDocument(uri: string): vscode.TextDocument | undefined {
  const normal = normalUri(uri);
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === normal);
}
