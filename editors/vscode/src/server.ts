// Finds and runs the language server.

import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { normalUri, tests } from "./documents";
import * as protocol from "./protocol";
import { LateSaves, withoutAutomaticSaves } from "./save";
import { serverPath, serverSettings } from "./settings";

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function findBinary(context: vscode.ExtensionContext): string {
  const onPath = (process.env.PATH ?? "").split(path.delimiter).map((directory) => path.join(directory, "wavecheck"));
  const places = serverPath() === "" ? [context.asAbsolutePath("bin/wavecheck"), ...onPath] : [serverPath()];
  const found = places.find((place) => path.isAbsolute(place) && isExecutable(place));
  if (found === undefined) {
    throw new Error(
      `Cannot find the server. Tried ${places.join(", ")}. Set wavecheck.serverPath to its absolute path.`,
    );
  }
  return found;
}

const extensions: lsp.StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { wavecheck: true, wavecheckChooseCompiler: 'the command "Choose Compiler"' };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Server implements vscode.Disposable {
  private readonly statuses = new vscode.EventEmitter<protocol.Status>();
  private readonly shows = new vscode.EventEmitter<protocol.ViewParams>();
  private readonly expiries = new vscode.EventEmitter<string[]>();
  private readonly stops = new vscode.EventEmitter<void>();
  /** These tests have another compiler than the one that gave their verdicts. */
  readonly onOutdated = this.expiries.event;
  readonly onStop = this.stops.event;
  readonly onStatus = this.statuses.event;
  private readonly debugs = new vscode.EventEmitter<protocol.ViewParams>();
  readonly onDebug = this.debugs.event;
  readonly onShow = this.shows.event;

  readonly log = vscode.window.createOutputChannel("wavecheck", { log: true });
  private client?: lsp.LanguageClient;

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** Starts the server, in place of the one that runs. */
  async start(): Promise<void> {
    await this.dispose();
    const saves = new LateSaves();
    const client = new lsp.LanguageClient(
      "wavecheck",
      // Not started in the workspace, so that no relative path can name one of its files.
      { command: findBinary(this.context), args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: tests,
        initializationOptions: serverSettings,
        outputChannel: this.log,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        middleware: {
          ...withoutAutomaticSaves,
          workspace: {
            configuration: ({ items }) => items.map(serverSettings),
            handleApplyEdit: async (params, next) => {
              const result = await next(params, new vscode.CancellationTokenSource().token);
              if ("applied" in result && result.applied) {
                saves.noteEdit(params.edit);
              }
              return result;
            },
          },
        },
      },
    );
    client.registerFeature(extensions);
    client.onNotification(protocol.status, (status) => this.statuses.fire({ ...status, uri: normalUri(status.uri) }));
    client.onNotification(protocol.debug, (params) => this.debugs.fire({ ...params, uri: normalUri(params.uri) }));
    client.onNotification(protocol.show, (params) => this.shows.fire({ ...params, uri: normalUri(params.uri) }));
    client.onNotification(protocol.save, ({ uri }) => saves.save(uri));
    client.onNotification(protocol.outdated, ({ uris }) => this.expiries.fire(uris.map(normalUri)));
    client.onDidChangeState(({ oldState }) => {
      if (oldState === lsp.State.Running) {
        this.stops.fire();
      }
    });
    this.client = client;
    await client.start();
  }

  async sendSettings(): Promise<void> {
    await this.client?.sendNotification(lsp.DidChangeConfigurationNotification.type, {
      settings: { wavecheck: serverSettings() },
    });
  }

  async request<P, R>(
    type: lsp.RequestType<P, R, void>,
    params: lsp.RequestParam<P>,
    token?: vscode.CancellationToken,
  ): Promise<R> {
    if (!this.client) {
      throw new Error('The server is not running. Run "wavecheck: Restart Server" to see why.');
    }
    return this.client.sendRequest(type, params, token);
  }

  /** Regenerates a test's checks; with a preview's anchor, only if that gives what the preview showed. */
  async update(params: protocol.TestParams & { anchor?: string }): Promise<void> {
    await this.execute("update", params);
  }

  async execute(command: string, params: protocol.TestParams): Promise<void> {
    await this.request(lsp.ExecuteCommandRequest.type, { command: `wavecheck.${command}`, arguments: [params] });
  }

  async dispose(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // A server that failed to start, or does not answer, is gone all the same.
    await client?.dispose().catch(() => undefined);
  }
}
