// Reads the settings, and keeps an untrusted workspace from choosing a program.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const configuration = (scope?: vscode.Uri) => vscode.workspace.getConfiguration("wavecheck", scope);

const hasOwnLlvmBin = (scope: vscode.Uri) =>
  vscode.workspace.workspaceFile !== undefined &&
  configuration(scope).inspect("llvmBin")?.workspaceFolderValue !== undefined;

const expandHome = (value: string) => (value.startsWith("~/") ? path.join(homedir(), value.slice(2)) : value);

/** VS Code drops an untrusted workspace's own value, but the user's relative path would still point into it. */
function llvmBin(scope?: vscode.Uri): string | undefined {
  const value = expandHome(configuration(scope).get("llvmBin", ""));
  if (value === "embedded" || value === "baseline" || path.isAbsolute(value)) {
    return value;
  }
  const folder = (scope ?? vscode.workspace.workspaceFolders?.[0]?.uri)?.fsPath;
  if (value === "" || folder === undefined || !vscode.workspace.isTrusted) {
    return undefined;
  }
  return path.resolve(folder, value.replace("${workspaceFolder}", folder));
}

export function serverSettings() {
  return {
    llvmBin: llvmBin(),
    folders: vscode.workspace.workspaceFolders
      ?.filter(({ uri }) => hasOwnLlvmBin(uri))
      .map(({ uri }) => ({ path: uri.fsPath, llvmBin: llvmBin(uri) })),
    updateOnSave: configuration().get<string>("updateOnSave"),
    disabledLints: configuration().get<string[]>("disabledLints"),
    tools: configuration().get<string[]>("tools"),
  };
}

export const serverPath = () => expandHome(configuration().get("serverPath", ""));

/** A build belongs to one checkout, so the choice goes into the workspace wherever that would take effect. */
export async function setLlvmBin(value: string, test: vscode.Uri): Promise<void> {
  const inWorkspace = vscode.workspace.isTrusted && vscode.workspace.workspaceFolders !== undefined;
  const target = inWorkspace && hasOwnLlvmBin(test) ? vscode.ConfigurationTarget.WorkspaceFolder : !inWorkspace;
  await configuration(test).update("llvmBin", value, target);
}
