// The status item, which shows a test's compiler and verdict, and the picker behind it.

import * as vscode from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { setLlvmBin } from "./settings";

const verdicts: Record<protocol.Verdict, string> = {
  pass: "$(pass) Passes",
  fail: "$(error) Fails",
  xfail: "$(pass) Fails as expected",
  xpass: "$(error) Passes despite XFAIL",
  unsupported: "$(circle-slash) Unsupported",
  unresolved: "$(question) Cannot run",
};

export class CompilerItem {
  private readonly item = vscode.window.createStatusBarItem("compiler", vscode.StatusBarAlignment.Left);
  private readonly statuses = new Map<string, protocol.Status>();
  private test?: string;

  constructor(server: Server, subscriptions: vscode.ExtensionContext["subscriptions"]) {
    this.item.name = "wavecheck: Compiler";
    this.item.command = "wavecheck.chooseCompiler";
    subscriptions.push(
      this.item,
      server.onStatus((status) => {
        this.statuses.set(status.uri, status);
        this.showFor(this.test);
      }),
      server.onStop(() => {
        this.statuses.clear();
        this.showFor(this.test);
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.statuses.delete(uri.toString())),
    );
  }

  showFor(test: string | undefined): void {
    this.test = test;
    const status = test === undefined ? undefined : this.statuses.get(test);
    if (!status) {
      this.item.hide();
      return;
    }
    const state = status.busy ? "$(loading~spin) Checking" : status.verdict && verdicts[status.verdict];
    this.item.text = state ? `${state} · ${status.compiler}` : status.compiler;
    this.item.tooltip = `${status.compiler}: ${status.reason}\nClick to choose another compiler.`;
    this.item.show();
  }
}

async function browse(): Promise<string | undefined> {
  const picked = await vscode.window.showOpenDialog({
    title: "The directory that holds llc",
    canSelectFiles: false,
    canSelectFolders: true,
  });
  return picked?.[0]?.fsPath;
}

export async function chooseCompiler(server: Server, uri: string): Promise<void> {
  const offered = await server.request(protocol.toolchains, { uri });
  const another = { label: "Another directory…", detail: "The bin directory of an LLVM build", llvmBin: null };
  const choice = await vscode.window.showQuickPick([...offered, another], {
    placeHolder: "The compiler for AMDGPU tests",
  });
  const llvmBin = choice === another ? await browse() : choice && (choice.llvmBin ?? "");
  if (llvmBin !== undefined) {
    await setLlvmBin(llvmBin, vscode.Uri.parse(uri));
  }
}
