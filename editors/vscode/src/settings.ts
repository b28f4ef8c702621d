// Reads the settings, and keeps an untrusted workspace from choosing a program.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const configuration = () => vscode.workspace.getConfiguration("wavecheck");

const expandHome = (value: string) => (value.startsWith("~/") ? path.join(homedir(), value.slice(2)) : value);

/** VS Code drops an untrusted workspace's own value, but the user's relative path would still point into it. */
function llvmBin(): string | undefined {
  const value = expandHome(configuration().get("llvmBin", ""));
  if (value === "embedded" || path.isAbsolute(value)) {
    return value;
  }
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (value === "" || folder === undefined || !vscode.workspace.isTrusted) {
    return undefined;
  }
  return path.resolve(folder, value.replace("${workspaceFolder}", folder));
}

export function serverSettings() {
  return {
    llvmBin: llvmBin(),
    updateOnSave: configuration().get<string>("updateOnSave"),
    disabledLints: configuration().get<string[]>("disabledLints"),
    tools: configuration().get<string[]>("tools"),
  };
}

export const serverPath = () => expandHome(configuration().get("serverPath", ""));

/** A build belongs to one checkout, so the choice goes into the workspace wherever that would take effect. */
export async function setLlvmBin(value: string): Promise<void> {
  const inWorkspace = vscode.workspace.isTrusted && vscode.workspace.workspaceFolders !== undefined;
  await configuration().update("llvmBin", value, !inWorkspace);
}
