// Keeps the Testing view's tree in step with the test files of the workspace.

import * as vscode from "vscode";
import { fileName } from "./documents";

export const testFiles = "**/*.{ll,mir}";
const mcTestFiles = ["**/test/MC/AMDGPU/*.s", "**/test/MC/Disassembler/AMDGPU/*.txt"];
// lit keeps what tests read and write in these.
const excluded = "**/{Inputs,Output}/**";

export class TestTree {
  constructor(private readonly controller: vscode.TestController) {}

  /** An LLVM checkout has tens of thousands of tests for other targets, so AMDGPU directories come first. */
  async discover(): Promise<void> {
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      const find = (pattern: string) =>
        vscode.workspace.findFiles(new vscode.RelativePattern(folder, pattern), excluded);
      const amdgpu = await find(`**/AMDGPU/${testFiles}`);
      for (const pattern of mcTestFiles) {
        (await find(pattern)).forEach((uri) => this.add(uri));
      }
      for (const uri of amdgpu.length > 0 ? amdgpu : await find(testFiles)) {
        this.add(uri);
      }
    }
  }

  find(uri: vscode.Uri): vscode.TestItem | undefined {
    return this.controller.items.get(vscode.Uri.joinPath(uri, "..").toString())?.children.get(uri.toString());
  }

  /** The item of a file, under the item of its directory. */
  add(uri: vscode.Uri): vscode.TestItem {
    const directory = vscode.Uri.joinPath(uri, "..");
    // The whole path would be cut off at the end that tells directories apart.
    const segments = vscode.workspace.asRelativePath(uri, true).split("/").slice(0, -1);
    const parent = this.child(this.controller.items, directory, segments.slice(-2).join("/"));
    parent.description = segments.slice(0, -2).join("/");
    return this.child(parent.children, uri, fileName(uri.toString()), uri);
  }

  /** Removes a file, or a directory with all below it, and says whether there was any. */
  remove(uri: vscode.Uri): boolean {
    const id = uri.toString();
    let isRemoved = this.find(uri) !== undefined;
    for (const [directory, item] of this.controller.items) {
      item.children.delete(id);
      if (item.children.size === 0 || `${directory}/`.startsWith(`${id}/`)) {
        this.controller.items.delete(directory);
        isRemoved = true;
      }
    }
    return isRemoved;
  }

  /** The files that a request covers. */
  files({ include, exclude = [] }: vscode.TestRunRequest): TestFile[] {
    const itemsOf = (collection: vscode.TestItemCollection) => Array.from(collection, ([, item]) => item);
    const below = (item: vscode.TestItem): TestFile[] =>
      exclude.includes(item) ? [] : item.uri ? [{ item, uri: item.uri }] : itemsOf(item.children).flatMap(below);
    return (include ?? itemsOf(this.controller.items)).flatMap(below);
  }

  private child(items: vscode.TestItemCollection, id: vscode.Uri, label: string, file?: vscode.Uri): vscode.TestItem {
    let item = items.get(id.toString());
    if (!item) {
      item = this.controller.createTestItem(id.toString(), label, file);
      items.add(item);
    }
    return item;
  }
}

export interface TestFile {
  item: vscode.TestItem;
  uri: vscode.Uri;
}
