// What a user does with the installed extension. The cases share one window, and each has its own copy of an example.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { environment, waitFor, Workbench } from "./workbench";

const folder = path.join(environment("TEST_SCRATCH"), "café tests");
const workspaceSettings = path.join(folder, ".vscode/settings.json");
const slowBin = environment("TEST_SLOW_BIN");
const hold = path.join(slowBin, "hold");
const link = '.view-overlays [class*="TextEditorDecorationType"]';

let code: Workbench;

class Example {
  private readonly file: string;

  constructor(readonly name: string) {
    this.file = path.join(folder, name);
    mkdirSync(path.dirname(this.file), { recursive: true });
    this.restore();
  }

  restore(): void {
    const original = this.name.endsWith(".mir") ? "select.mir" : "scale.ll";
    copyFileSync(path.join(environment("TEST_EXAMPLES"), original), this.file);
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
    await code.open(this.name);
    await code.waitForVerdict("error");
  }

  async goTo(text: string): Promise<void> {
    const lines = this.disk.slice(0, this.disk.indexOf(text)).split("\n");
    await code.goTo(lines.length, (lines.at(-1)?.length ?? 0) + 1);
  }

  async changeXorTo(opcode: string): Promise<void> {
    await this.goTo("xor i32");
    await code.press("Delete", "Delete", "Delete");
    await code.page.keyboard.insertText(opcode);
    await code.line(this.editor, `= ${opcode} i32`).waitFor();
  }

  async waitOnDisk(text: string): Promise<void> {
    await waitFor(`${text} on disk`, () => this.disk.includes(text));
  }
}

/**
 * A case that starts with a stale example open, and leaves a screenshot behind if it fails.
 *
 * VS Code drops a click or a key that arrives while it moves the focus, and says nothing. So a case that waited in
 * vain is reported and played once more. A failed assertion is final.
 */
function scenario(title: string, name: string, body: (example: Example) => Promise<void>): void {
  const example = new Example(name);
  const play = async () => {
    try {
      await example.open();
      await body(example);
    } catch (error) {
      await code.page.screenshot({ path: `out/failed-${name}.png` });
      console.error(`      ${title}: ${String(error)}\n${await code.describe()}`);
      throw error;
    } finally {
      rmSync(hold, { force: true });
      await code.closeEditors();
    }
  };
  test(title, () =>
    play().catch((error: unknown) => {
      if (error instanceof assert.AssertionError) {
        throw error;
      }
      example.restore();
      return play();
    }),
  );
}

const closed = new Example("suite/closed.ll");

before(async () => {
  mkdirSync(path.join(folder, ".vscode"));
  writeFileSync(
    workspaceSettings,
    JSON.stringify({ "wavecheck.llvmBin": slowBin, "wavecheck.serverPath": "/bin/false" }),
  );
  code = await Workbench.start(folder);
});

after(() => code.stop());

scenario("an untrusted workspace does not choose the compiler", "untrusted.ll", async () => {
  await code.restrictedMode.waitFor();
  assert.match(await code.compilerItem.innerText(), /LLVM \d+.*embedded/);
});

scenario("RUN lines, checks and comments have three colours", "colours.ll", async ({ editor }) => {
  const colourOf = (text: string) =>
    editor.locator(".view-line span span", { hasText: text }).first().getAttribute("class");
  await waitFor(
    "highlighting",
    async () => new Set(await Promise.all(["Assertions", "RUN", "s_waitcnt"].map(colourOf))).size === 3,
  );
});

scenario("a failing check is underlined, and its hover has the real output", "diagnostics.ll", async (example) => {
  await code.waitForDecoration(example.editor, ".squiggly-error", "v_add_f32");
  await example.goTo("v_add_f32");
  await code.command("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: "v_sub_f32" }).waitFor();
});

scenario("a function's hover has its assembly", "hover.ll", async (example) => {
  await example.goTo("clamp_index(");
  await code.command("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: "v_min_u32" }).waitFor();
});

scenario("a save regenerates, and one undo takes back only the checks", "save.ll", async (example) => {
  assert(!example.passes);
  const edited = example.disk.replace("= xor", "= and");
  await example.changeXorTo("and");
  await code.press("Control+s");
  await example.waitOnDisk("v_and_b32");
  assert(example.passes);
  await code.waitForVerdict("pass");

  await code.press("Control+z");
  await code.line(example.editor, "v_xor_b32").waitFor();
  await code.command("File: Save without Formatting");
  await example.waitOnDisk("v_xor_b32");
  assert.equal(example.disk, edited);
});

scenario("a MIR test is regenerated", "save.mir", async (example) => {
  await code.press("Control+s");
  await example.waitOnDisk("V_OR_B32");
  assert(example.passes);
});

scenario("the assembly view follows the cursor both ways, edits and the RUN line", "linked.ll", async (example) => {
  const assembly = code.editor("linked.amdgcn");
  await example.goTo("fsub");
  await code.command("wavecheck: Show Assembly");
  await code.waitForDecoration(assembly, link, "v_sub_f32");

  await example.goTo("xor i32");
  await code.waitForDecoration(assembly, link, "v_xor_b32");
  await example.changeXorTo("and");
  await code.waitForDecoration(assembly, link, "v_and_b32");

  await assembly.locator(".codelens-decoration a").click();
  await code.pick("gfx1100");
  await code.line(assembly, "global_store_b32").click();
  await code.waitForDecoration(example.editor, link, "store i32");
});

scenario("two RUN lines are compared in a diff", "compare.ll", async (example) => {
  await example.goTo("xor i32");
  await code.command("wavecheck: Compare Two RUN Lines");
  await code.line(code.page.locator(".monaco-diff-editor .original"), "global_store_dword").waitFor();
  await code.line(code.page.locator(".monaco-diff-editor .modified"), "global_store_b32").waitFor();
});

scenario("a pass is shown as a diff, and a function as a reproducer", "passes.ll", async (example) => {
  await example.goTo("xor i32");
  await code.command("wavecheck: Show Function Pass by Pass");
  await code.pick("gfx900");
  await code.pick("isel");
  await code.line(code.page.locator(".monaco-diff-editor .modified"), "V_XOR_B32").waitFor();

  await code.command("wavecheck: Extract Function as a Reproducer");
  await code.pick("gfx1100");
  await code.line(code.editor("Untitled-1"), "-mtriple=amdgpu11.00").waitFor();
  await code.line(code.editor("Untitled-1"), "@store_tag").waitFor();
  // An untitled buffer is checked like a file.
  await code.waitForVerdict("pass");
});

scenario("a preview is rejected, then accepted", "preview.ll", async (example) => {
  for (const [button, check] of [
    ["Reject New Checks", "v_add_f32"],
    ["Accept New Checks", "v_sub_f32"],
  ] as const) {
    await code.command("wavecheck: Preview Regeneration");
    await code.line(code.page.locator(".monaco-diff-editor .modified"), "v_sub_f32").waitFor();
    await code.page.getByRole("button", { name: button }).click();
    await code.line(example.editor, check).waitFor();
  }
  await code.waitForVerdict("pass");
});

scenario("all checks fold, and no instruction does", "fold.ll", async ({ editor }) => {
  await code.command("wavecheck: Fold All Checks");
  await code.line(editor, "ret void").waitFor();
  await code.line(editor, "s_waitcnt").waitFor({ state: "detached" });
  await code.line(editor, "= fmul").waitFor();
});

scenario("Auto Save does not regenerate", "automatic.ll", async (example) => {
  await code.command("File: Toggle Auto Save");
  try {
    await example.changeXorTo("and");
    await example.waitOnDisk("= and");
    await code.waitForDecoration(example.editor, ".squiggly-error", "v_xor_b32");
    assert(example.disk.includes("v_xor_b32"));
  } finally {
    await code.command("File: Toggle Auto Save");
  }
});

/** Lets the workspace's slow compiler run, and VS Code run tests. */
async function trustWorkspace(example: Example): Promise<void> {
  if (await code.restrictedMode.isVisible()) {
    await code.command("Workspaces: Manage Workspace Trust");
    await code.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await code.restrictedMode.waitFor({ state: "detached" });
    await code.closeEditors();
    await example.open();
  }
}

let stalls = 0;

/** Saves an edit while the compiler is stalled. */
async function saveSlowly(example: Example): Promise<void> {
  await trustWorkspace(example);
  await code.compilerItem.filter({ hasNotText: "embedded" }).waitFor();
  await code.waitForVerdict("error");

  writeFileSync(hold, "");
  await example.changeXorTo("and");
  // No text may be in the compiler's cache yet.
  await code.page.keyboard.insertText(" ".repeat(++stalls));
  await code.press("Control+s");
  await example.waitOnDisk("= and");
  assert(example.disk.includes("v_xor_b32"), "the checks cannot be ready yet");
}

scenario("a slow save is saved again with its checks, and one undo takes them back", "slow.ll", async (example) => {
  await saveSlowly(example);
  rmSync(hold);
  await example.waitOnDisk("v_and_b32");
  assert(example.passes);

  await code.press("Control+z");
  await code.line(example.editor, "v_xor_b32").waitFor();
  await code.line(example.editor, "= and i32").waitFor();
});

scenario("typing after a slow save keeps the late checks out", "typing.ll", async (example) => {
  await saveSlowly(example);
  const saved = example.disk;
  await code.press("End");
  await code.page.keyboard.insertText(" ; typed");
  await code.line(example.editor, "; typed").waitFor();
  rmSync(hold);
  await code.waitForDecoration(example.editor, ".squiggly-error", "v_xor_b32");
  assert.equal(example.disk, saved);
});

scenario("the status item chooses the compiler", "status.ll", async (example) => {
  await trustWorkspace(example);
  await code.compilerItem.click();
  await code.pick("(embedded)");
  await code.compilerItem.filter({ hasText: "embedded" }).waitFor();
  await waitFor("the setting", () => readFileSync(workspaceSettings, "utf8").includes('"embedded"'));
});

scenario("the Testing view runs tests and updates the failing ones, open or not", "testing.ll", async (example) => {
  await trustWorkspace(example);
  await example.editor.locator(".testing-run-glyph.codicon-testing-failed-icon").waitFor();
  await code.command("Testing: Focus on Test Explorer View");
  const suite = code.page.locator(".test-explorer .monaco-list-row", { hasText: "suite" });
  await suite.waitFor();
  await code.command("Test: Run All Tests");
  await suite.locator(".computed-state.codicon-testing-failed-icon").waitFor();

  await code.command("wavecheck: Update Failing Tests");
  await suite.locator(".computed-state.codicon-testing-passed-icon").waitFor();
  await example.waitOnDisk("v_sub_f32");
  assert(example.passes && closed.passes);
});
