// A panel that draws a function's control flow, follows edits, and goes to the block that is clicked.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { openDocument } from "./documents";
import { draw, escaped, style } from "./drawing";
import { messageOf, whileCompiling } from "./feedback";
import * as protocol from "./protocol";
import type { Server } from "./server";

const script = `
  const host = acquireVsCodeApi();
  const go = ({ target }) => {
    const block = target.closest("[data-line]");
    if (block) host.postMessage(Number(block.dataset.line));
  };
  addEventListener("click", go);
  addEventListener("keydown", (event) => event.key === "Enter" && go(event));`;

function page(body: string): string {
  const nonce = randomUUID();
  return `<!DOCTYPE html>
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${style}</style>${body}<script nonce="${nonce}">${script}</script>`;
}

export async function showGraph(server: Server, params: protocol.ViewParams): Promise<void> {
  const { uri, kind } = params;
  let view = await whileCompiling(server.request(protocol.view, params));
  const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
  const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel("wavecheck.graph", view.title, beside, options);
  let [isOpen, drawn] = [true, ""];
  const fill = (body: string) => {
    if (isOpen && body !== drawn) {
      drawn = body;
      panel.title = view.title;
      panel.webview.html = page(body);
    }
  };
  const graph = () => (view.stale ? "<p>This is the last good output.</p>" : "") + draw(view.graph ?? []);
  fill(graph());

  const listeners = [
    server.onStatus(async (status) => {
      if (status.uri === uri && !status.busy) {
        try {
          view = await server.request(protocol.view, { uri, kind, anchor: view.anchor });
          fill(graph());
        } catch (error) {
          // After an edit, the next status asks again.
          if (status.version === openDocument(uri)?.version) {
            fill(`<p>${escaped(messageOf(error))}</p>`);
          }
        }
      }
    }),
    panel.webview.onDidReceiveMessage(async (line: number) => {
      const editor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri);
      await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
        viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One,
        selection: new vscode.Range(line, 0, line, 0),
      });
    }),
  ];
  panel.onDidDispose(() => {
    isOpen = false;
    vscode.Disposable.from(...listeners).dispose();
  });
}
