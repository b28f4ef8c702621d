// Says which documents are tests, and finds them by the URIs that the server sends.

import { posix } from "node:path";
import * as vscode from "vscode";

/** The patterns cover files that another extension's language has claimed. */
export const tests = [
  ...["file", "untitled"].flatMap((scheme) => ["llvm", "mir"].map((language) => ({ scheme, language }))),
  { scheme: "file", pattern: "**/*.{ll,mir}" },
];

export const isTest = (document: vscode.TextDocument) => vscode.languages.match(tests, document) > 0;

export const isOutsideWorkspace = (uri: vscode.Uri) =>
  vscode.workspace.workspaceFolders !== undefined && vscode.workspace.getWorkspaceFolder(uri) === undefined;

/** A URI as VS Code spells it, which is not always as the server does. */
export const normalUri = (uri: string) => vscode.Uri.parse(uri).toString();

export const fileName = (uri: string) => posix.basename(vscode.Uri.parse(uri).path);

export function openDocument(uri: string): vscode.TextDocument | undefined {
  const normal = normalUri(uri);
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === normal);
}
