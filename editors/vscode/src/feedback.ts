// Shows the user that an action is under way, or that it failed.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Runs an action of the user's, who is told if it fails. */
export async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)) {
      void vscode.window.showErrorMessage(`wavecheck: ${messageOf(error)}`);
    }
  }
}

export async function whileCompiling<T>(work: Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Compiling" }, () => work);
}
