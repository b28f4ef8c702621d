// Starts the compiler under a debug adapter, or else under a debugger in a terminal.

import * as vscode from "vscode";
import { whileCompiling } from "./feedback";
import * as protocol from "./protocol";
import type { Server } from "./server";

/** Types of adapter that take a program, its arguments and a directory, with what else each needs. */
const adapters: Record<string, object> = {
  "lldb-dap": { stopOnEntry: false },
  lldb: {},
  cppdbg: { MIMode: "gdb" },
};

function installedTypes(): string[] {
  return vscode.extensions.all.flatMap(({ packageJSON }) => {
    const manifest = packageJSON as { contributes?: { debuggers?: { type: string }[] } };
    return manifest.contributes?.debuggers?.map(({ type }) => type) ?? [];
  });
}

/** Without a position it is for the function at the cursor, as a lens on a RUN line has none. */
export async function debug(server: Server, params: Omit<protocol.ViewParams, "kind">): Promise<void> {
  const editor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === params.uri);
  const position =
    params.position ??
    (editor && params.anchor === undefined ? { line: editor.selection.active.line, character: 0 } : undefined);
  const { program, args, cwd, terminal } = await whileCompiling(
    server.request(protocol.debuggee, { ...params, position }),
  );
  const type = Object.keys(adapters).find((known) => installedTypes().includes(known));
  const [shellPath, ...shellArgs] = terminal ?? [];
  if (type !== undefined) {
    const launch = { ...adapters[type], type, request: "launch", name: "wavecheck", program, args, cwd };
    await vscode.debug.startDebugging(undefined, launch);
  } else if (shellPath !== undefined) {
    vscode.window.createTerminal({ name: "wavecheck debug", shellPath, shellArgs, cwd, isTransient: true }).show();
  } else {
    throw new Error("Found no debugger. Install gdb or lldb, or an extension such as LLDB DAP.");
  }
}
