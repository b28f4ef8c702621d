// The Testing view: runs tests through the server, marks open ones live, and updates the failing ones.

import { availableParallelism } from "node:os";
import { extname } from "node:path";
import * as vscode from "vscode";
import { type TestFile, testFiles, TestTree } from "./discovery";
import { fileName, isOutsideWorkspace, openDocument } from "./documents";
import { messageOf } from "./feedback";
import * as protocol from "./protocol";
import type { Server } from "./server";

function testMessage(uri: vscode.Uri, { range, message, expected, actual }: protocol.Failure): vscode.TestMessage {
  const result =
    typeof expected === "string" && typeof actual === "string"
      ? vscode.TestMessage.diff(message, expected, actual)
      : new vscode.TestMessage(message);
  const { start, end } = range;
  result.location = new vscode.Location(uri, new vscode.Range(start.line, start.character, end.line, end.character));
  return result;
}

export class Testing {
  private readonly controller = vscode.tests.createTestController("wavecheck", "AMDGPU tests");
  private readonly tree = new TestTree(this.controller);
  private readonly verdicts = new Map<string, protocol.Verdict | "outdated">();
  private discovery?: NodeJS.Timeout;

  constructor(
    private readonly server: Server,
    subscriptions: vscode.ExtensionContext["subscriptions"],
  ) {
    this.controller.resolveHandler = this.controller.refreshHandler = () => this.tree.discover();
    this.controller.createRunProfile(
      "Check",
      vscode.TestRunProfileKind.Run,
      (request, token) => this.run(request, token),
      true,
    );
    const entries = vscode.workspace.createFileSystemWatcher("**", false, true);
    const files = vscode.workspace.createFileSystemWatcher(testFiles, false, false, true);
    subscriptions.push(
      this.controller,
      entries,
      files,
      // A directory that is new or renamed may give no event for its files.
      entries.onDidCreate(({ path }) => extname(path) === "" && this.discoverSoon()),
      entries.onDidDelete((uri) => this.tree.remove(uri) && this.discoverSoon()),
      files.onDidCreate((uri) => {
        this.changedOnDisk(uri);
        this.discoverSoon();
      }),
      files.onDidChange((uri) => this.changedOnDisk(uri)),
      vscode.workspace.onDidChangeWorkspaceFolders(({ removed }) => {
        removed.forEach(({ uri }) => this.tree.remove(uri));
        this.discoverSoon();
      }),
      vscode.workspace.onDidCloseTextDocument((document) => this.closed(document)),
      server.onOutdated((uris) => this.expire(uris)),
      server.onStop(() => this.expire([...this.verdicts.keys()])),
      server.onStatus((status) => this.markLive(status)),
    );
  }

  async updateFailing(): Promise<void> {
    const failing = this.failing();
    if (failing.length === 0) {
      void vscode.window.showInformationMessage("No test is known to fail. Run the tests in the Testing view first.");
      return;
    }
    const uris = failing.map(({ item }) => item.id);
    const { updated, left } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Updating failing tests", cancellable: true },
      (_, token) => this.server.request(protocol.updateFailing, { uris }, token),
    );
    const count = new Set([...updated, ...left.map(({ uri }) => uri)]).size;
    const summary = `Updated ${updated.length} of ${count} failing ${count === 1 ? "test" : "tests"}.`;
    if (left.length === 0) {
      void vscode.window.showInformationMessage(summary);
    } else {
      void this.explain(
        summary,
        left.map(({ uri, reason }) => `${fileName(uri)}: ${reason}\n`),
      );
    }
    await this.run(new vscode.TestRunRequest(failing.map(({ item }) => item)));
  }

  private async explain(summary: string, reasons: string[]): Promise<void> {
    if (await vscode.window.showWarningMessage(summary, "Why not the others?")) {
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: reasons.join("") }));
    }
  }

  /** The tests that fail, or may by now. The server passes over those that do not. */
  private failing(): TestFile[] {
    return this.tree
      .files(new vscode.TestRunRequest())
      .filter(
        ({ item, uri }) => ["fail", "outdated"].includes(this.verdicts.get(item.id) ?? "") && !isOutsideWorkspace(uri),
      );
  }

  private discoverSoon(): void {
    clearTimeout(this.discovery);
    this.discovery = setTimeout(() => void this.tree.discover(), 500);
  }

  /** An open test's verdict is about its text in the editor. */
  private changedOnDisk(uri: vscode.Uri): void {
    if (!openDocument(uri.toString())) {
      this.expire([uri.toString()]);
    }
  }

  /** The verdict of a test that was edited may be about a text that was never saved. */
  private async closed({ uri, version }: vscode.TextDocument): Promise<void> {
    const item = this.tree.find(uri);
    if (item && version > 1) {
      this.expire([item.id]);
      const run = this.controller.createTestRun(new vscode.TestRunRequest([item]), item.label, false);
      await this.check(run, { item, uri }, run.token, false);
      this.end(run);
    }
  }

  private expire(uris: string[]): void {
    const items = uris.flatMap((uri) => (this.verdicts.has(uri) && this.tree.find(vscode.Uri.parse(uri))) || []);
    if (items.length > 0) {
      items.forEach(({ id }) => this.verdicts.set(id, "outdated"));
      this.controller.invalidateTestResults(items);
      this.offerUpdate();
    }
  }

  private async run(request: vscode.TestRunRequest, token?: vscode.CancellationToken): Promise<void> {
    const run = this.controller.createTestRun(request);
    const cancellation = token ?? run.token;
    // The watcher sees neither the files of a directory that was moved in, nor those that the user has excluded.
    if (request.include?.every((item) => item.uri) !== true) {
      await this.tree.discover();
    }
    const queue = this.tree.files(request).reverse();
    queue.forEach(({ item }) => run.enqueued(item));
    const work = async () => {
      for (let file = queue.pop(); file && !cancellation.isCancellationRequested; file = queue.pop()) {
        await this.check(run, file, cancellation, true);
      }
    };
    await Promise.all(Array.from({ length: availableParallelism() }, work));
    this.end(run);
  }

  private async check(
    run: vscode.TestRun,
    { item, uri }: TestFile,
    token: vscode.CancellationToken,
    explains: boolean,
  ): Promise<void> {
    run.started(item);
    try {
      const { verdict, failures } = await this.server.request(protocol.check, { uri: item.id }, token);
      const messages = explains ? failures.map((failure) => testMessage(uri, failure)) : [];
      // VS Code opens the last of a test's errors, and the later ones mostly follow from the first.
      this.record(run, item, verdict, messages.slice(0, 1));
      for (const [index, { location }] of messages.entries()) {
        if (index > 0) {
          run.appendOutput(`${failures[index]?.message.replaceAll("\n", "\r\n")}\r\n`, location, item);
        }
      }
    } catch (error) {
      if (!token.isCancellationRequested) {
        this.record(run, item, "unresolved", [new vscode.TestMessage(messageOf(error))]);
      }
    }
  }

  /** The gutter mark of an open test follows its verdict. Diagnostics already carry the messages. */
  private markLive({ uri, busy, verdict }: protocol.Status): void {
    const file = vscode.Uri.parse(uri);
    if (busy || !verdict || file.scheme !== "file") {
      return;
    }
    const item = this.tree.add(file);
    item.range = new vscode.Range(0, 0, 0, 0);
    if (this.verdicts.get(uri) !== verdict) {
      const run = this.controller.createTestRun(new vscode.TestRunRequest([item]), item.label, false);
      this.record(run, item, verdict, []);
      this.end(run);
    }
  }

  private record(
    run: vscode.TestRun,
    item: vscode.TestItem,
    verdict: protocol.Verdict,
    messages: vscode.TestMessage[],
  ): void {
    this.verdicts.set(item.id, verdict);
    run.appendOutput(`${verdict.toUpperCase()}: ${item.label}\r\n`);
    switch (verdict) {
      case "pass":
      case "xfail":
        run.passed(item);
        break;
      case "fail":
      case "xpass":
        run.failed(item, messages);
        break;
      case "unsupported":
        run.skipped(item);
        break;
      case "unresolved":
        run.errored(item, messages);
    }
  }

  private end(run: vscode.TestRun): void {
    run.end();
    this.offerUpdate();
  }

  private offerUpdate(): void {
    void vscode.commands.executeCommand("setContext", "wavecheck.hasFailingTests", this.failing().length > 0);
  }
}
