// The one window that all cases share, its workspace of two folders, and each case's own copy of an example.

import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { environment, waitFor, Workbench } from "./workbench";

const folder = path.join(environment("TEST_SCRATCH"), "café tests");
export const workspaceFile = path.join(environment("TEST_SCRATCH"), "tests.code-workspace");
export const slowBin = environment("TEST_SLOW_BIN");
export const hold = path.join(slowBin, "hold");

export let code: Workbench;

export class Example {
  readonly file: string;
  readonly name: string;

  /** `place` is relative to the first folder. */
  constructor(place: string) {
    this.file = path.join(folder, place);
    this.name = path.basename(place);
    mkdirSync(path.dirname(this.file), { recursive: true });
    const original = { ".mir": "select.mir", ".s": "encode.s" }[path.extname(place)] ?? "scale.ll";
    copyFileSync(path.join(environment("TEST_EXAMPLES"), original), this.file);
  }

  write(text: string): void {
    writeFileSync(this.file, text);
  }

  get editor() {
    return code.editor(this.name);
  }

  get disk(): string {
    return readFileSync(this.file, "utf8");
  }

  /** Whether the file on disk passes with LLVM's own llc and FileCheck. */
  get passes(): boolean {
    return spawnSync(environment("TEST_JUDGE"), [this.file]).status === 0;
  }

  async open(): Promise<void> {
    await code.open(this.file);
    await code.waitForVerdict("error");
  }

  async goTo(text: string): Promise<void> {
    const lines = this.disk.slice(0, this.disk.indexOf(text)).split("\n");
    await code.goTo(lines.length, (lines.at(-1)?.length ?? 0) + 1);
  }

  async changeXorTo(opcode: string): Promise<void> {
    await this.replace("xor i32", `${opcode} i32`);
    await code.line(this.editor, `= ${opcode} i32`).waitFor();
  }

  /** Replaces the first `old`, which must be where it is on disk. */
  async replace(old: string, text: string): Promise<void> {
    await this.goTo(old);
    await code.press(...Array.from(old, () => "Shift+ArrowRight"));
    await code.page.keyboard.insertText(text);
  }

  /** Types at the end of the cursor's line. */
  async append(text: string): Promise<void> {
    await code.press("End");
    await code.page.keyboard.insertText(text);
    await code.line(this.editor, text.trim()).waitFor();
  }

  async waitOnDisk(text: string): Promise<void> {
    await waitFor(`${text} on disk`, () => this.disk.includes(text));
  }
}

/** A case that starts with a stale example open, and leaves a screenshot behind if it fails. */
export function scenario(title: string, place: string, body: (example: Example) => Promise<void>): void {
  test(title, async () => {
    const example = new Example(place);
    try {
      await example.open();
      await body(example);
    } catch (error) {
      await code.page.screenshot({ path: `out/failed-${example.name}.png` });
      console.error(await code.describe());
      throw error;
    } finally {
      rmSync(hold, { force: true });
      await code.closeEditors();
    }
  });
}

let changes = 0;

/** Replaces the workspace's settings. The window's title shows when they are in effect. */
export async function configure(settings: object): Promise<void> {
  const title = `settings ${++changes}.`;
  writeWorkspace({ ...settings, "window.title": title });
  await waitFor("the settings", async () => (await code.page.title()).includes(title));
}

function writeWorkspace(settings: object): void {
  writeFileSync(workspaceFile, JSON.stringify({ folders: [{ path: folder }, { path: "second" }], settings }));
}

/** Lets the workspace choose its compiler, and VS Code run tests. */
export async function trustWorkspace(example: Example): Promise<void> {
  if (await code.restrictedMode.isVisible()) {
    await code.command("Workspaces: Manage Workspace Trust");
    await code.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .dispatchEvent("click");
    await code.restrictedMode.waitFor({ state: "detached" });
    await code.closeEditors();
    await example.open();
  }
}

export async function useSlowCompiler(example: Example): Promise<void> {
  await trustWorkspace(example);
  await configure({ "wavecheck.llvmBin": slowBin });
  await code.compilerItem.filter({ hasNotText: "embedded" }).locator(".codicon-error").waitFor();
}

before(async () => {
  [folder, path.join(folder, "../second")].forEach((directory) => mkdirSync(directory));
  writeWorkspace({ "wavecheck.llvmBin": slowBin, "wavecheck.serverPath": "/bin/false" });
  code = await Workbench.start(workspaceFile);
});

after(() => code.stop());
