// The review of a change from git: a tree of the functions whose checks changed, each leading to its diff.

import * as vscode from "vscode";
import { fileName } from "./documents";
import type { Panes } from "./panes";
import * as protocol from "./protocol";
import type { Server } from "./server";

interface Node extends Pick<vscode.TreeItem, "description" | "tooltip" | "command" | "collapsibleState"> {
  label: string;
  children?: Node[];
}

const trends = {
  worse: "Regressions",
  better: "Improvements",
  even: "Same figures",
  renumbered: "Registers renumbered only",
};

const uriOf = (place: protocol.Place) => vscode.Uri.file(place.path).toString();

const branch = (label: string, children: Node[], isOpen = false): Node[] =>
  children.length === 0
    ? []
    : [
        {
          label,
          description: String(children.length),
          children,
          collapsibleState: vscode.TreeItemCollapsibleState[isOpen ? "Expanded" : "Collapsed"],
        },
      ];

export class Review implements vscode.TreeDataProvider<Node> {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView("wavecheck.review", { treeDataProvider: this });
  private roots: Node[] = [];
  private revisions?: string;

  constructor(
    private readonly server: Server,
    private readonly panes: Panes,
    subscriptions: vscode.ExtensionContext["subscriptions"],
  ) {
    subscriptions.push(this.view);
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(node.label), node);
  }

  getChildren(node?: Node): Node[] {
    return node?.children ?? this.roots;
  }

  /** Asks for the revisions, and reviews the workspace folder of `resource`. */
  async start(resource: vscode.Uri | undefined): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const folder =
      (resource && vscode.workspace.getWorkspaceFolder(resource)) ??
      (folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0]);
    if (folders.length === 0) {
      throw new Error("Open the folder of a git repository first.");
    }
    const revisions =
      folder &&
      (await vscode.window.showInputBox({
        prompt: "A commit to compare the files on disk with, or a range such as main...HEAD",
        value: this.revisions ?? "HEAD",
      }));
    if (!folder || !revisions) {
      return;
    }
    const diff = await this.server.request(protocol.diff, { uri: folder.uri.toString(), revisions });
    this.revisions = revisions;
    this.roots = this.sections(diff);
    this.view.description = `${folder.name}, ${revisions}`;
    this.view.message = this.roots.length === 0 ? "No checks changed." : undefined;
    this.changes.fire();
    await vscode.commands.executeCommand("setContext", "wavecheck.hasReview", true);
    await vscode.commands.executeCommand("wavecheck.review.focus");
  }

  async showFunction(params: protocol.FunctionParams): Promise<void> {
    const { title, panes } = await this.server.request(protocol.diffFunction, params);
    const uris = panes.map(({ language, text }) => {
      const uri = this.panes.create("review", fileName(params.uri), language);
      this.panes.set(uri, { text });
      return uri;
    });
    await vscode.commands.executeCommand("vscode.diff", ...uris, title);
  }

  private sections({ summary, edited, groups, notes }: protocol.Diff): Node[] {
    const rows = (all: protocol.Row[]) => all.map((row) => this.leaf(row, [row.prefix, ...row.attention].join(", ")));
    const plain = summary.filter((row) => row.attention.length === 0);
    const recurring = groups.flatMap(({ title, places }) =>
      branch(
        title,
        places.map((place) => this.leaf(place, `line ${place.line}`)),
      ),
    );
    const others = notes.map((note) => {
      const selection = new vscode.Range(Math.max(note.line - 1, 0), 0, Math.max(note.line - 1, 0), 0);
      return {
        label: note.function ? `@${note.function}: ${note.message}` : note.message,
        description: fileName(uriOf(note)),
        command: { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(note.path), { selection }] },
      };
    });
    return [
      ...branch("Needs attention", rows(summary.filter((row) => row.attention.length > 0)), true),
      ...Object.entries(trends).flatMap(([trend, title]) =>
        branch(title, rows(plain.filter((row) => row.trend === trend)), trend === "worse"),
      ),
      ...branch("Edits that recur", recurring),
      ...branch("Functions whose code or RUN line changed", rows(edited)),
      ...branch("Other changes", others, true),
    ];
  }

  private leaf(place: protocol.FunctionPlace, detail: string): Node {
    const uri = uriOf(place);
    const params = { uri, revisions: this.revisions, function: place.function, run: place.runs[0] - 1 };
    return {
      label: `@${place.function}`,
      description: `${fileName(uri)}: ${detail}`,
      tooltip: `${place.path}:${place.line}`,
      command: { title: "Show the Diff", command: "wavecheck.reviewFunction", arguments: [params] },
    };
  }
}
