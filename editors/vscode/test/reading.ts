// Cases for what an open test shows, and for the server and compiler behind it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import {
  code,
  configure,
  Example,
  scenario,
  slowBin,
  trustWorkspace,
  useSlowCompiler,
  workspaceFile,
} from "./scenario";
import { waitFor } from "./workbench";

scenario("an untrusted workspace does not choose the compiler", "untrusted.ll", async () => {
  await code.restrictedMode.waitFor();
  assert.match(await code.compilerItem.innerText(), /LLVM \d+.*embedded/);
});

async function waitForThreeColours({ editor }: Example): Promise<void> {
  const colourOf = (text: string) =>
    editor.locator(".view-line span span", { hasText: text }).first().getAttribute("class");
  await waitFor(
    "highlighting",
    async () => new Set(await Promise.all(["Assertions", "RUN", "s_waitcnt"].map(colourOf))).size === 3,
  );
}

scenario("RUN lines, checks and comments have three colours", "colours.ll", waitForThreeColours);

scenario("a test in another extension's language is coloured and regenerated", "claimed.ll", async (example) => {
  await code.page.locator(".statusbar-item", { hasText: "Other LLVM" }).waitFor();
  await waitForThreeColours(example);
  await code.command("wavecheck: Regenerate Checks");
  await code.waitForVerdict("pass");
});

scenario("a comment in MIR starts with # outside a body, and with ; inside", "comments.mir", async (example) => {
  // The colours show that the grammar, which tells the two apart, has loaded.
  await waitFor("highlighting", async () => (await code.line(example.editor, "bb.0").locator("span span").count()) > 1);
  for (const [text, comment] of [
    ["legalized", "# legalized"],
    ["%2:vgpr", "; %2:vgpr"],
  ] as const) {
    await example.goTo(text);
    await code.press("Control+/");
    await code.line(example.editor, comment).waitFor();
  }
});

scenario("a new test's error names its first quick fix, Generate checks", "first.ll", async (example) => {
  const text = example.disk.replace(/^; (NOTE|GFX).*\n/gm, "").replace("prefix=GFX9", "prefixes=GCN,GFX9");
  const test = new Example("new.ll");
  test.write(text);
  await test.open();
  await test.goTo("GFX9 %s");
  await code.command("Show or Focus Hover");
  await code.page.locator(".monaco-hover", { hasText: 'the quick fix "Generate checks"' }).waitFor();
  await code.press("Escape", "Control+.");
  const actions = code.page.locator(".action-widget .monaco-list-row.action");
  await actions.filter({ hasText: "Remove the prefix" }).first().waitFor();
  assert.match(await actions.first().innerText(), /^Generate checks/);
  await code.press("Enter");
  await code.waitForVerdict("pass");
});

scenario("a failing check is explained against the baseline", "explain.ll", async (example) => {
  const { WAVECHECK_BIN = "", TEST_OTHER_BIN = "" } = process.env;
  execFileSync(WAVECHECK_BIN, ["baseline", "save", "--llvm-bin", TEST_OTHER_BIN], { stdio: "ignore" });
  await example.goTo("v_add_f32");
  await code.press("Control+.");
  const actions = code.page.locator(".action-widget .monaco-list-row.action");
  await actions.filter({ hasText: "Explain" }).waitFor();
  while (!(await actions.and(code.page.locator(".focused")).innerText()).startsWith("Explain")) {
    await code.press("ArrowDown");
  }
  await code.press("Enter");
  await code.line(code.original, "encoding:").first().waitFor();
  await code.line(code.modified, "v_sub_f32").waitFor();
});

scenario("a message names the editor's command, and no flag", "wording.ll", async (example) => {
  await example.replace("amdgpu9.00", "x86_64");
  await example.goTo("llc -mtriple");
  await code.waitForDecoration(example.editor, ".squiggly-error, .squiggly-warning", "x86_64");
  await code.command("Go to Next Problem (Error, Warning, Info)");
  await code.page.locator(".marker-widget", { hasText: 'with the command "Choose Compiler" or the setting' }).waitFor();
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

scenario("all checks fold, and no instruction does", "fold.ll", async ({ editor }) => {
  await code.command("wavecheck: Fold All Checks");
  await code.line(editor, "ret void").waitFor();
  await code.line(editor, "s_waitcnt").waitFor({ state: "detached" });
  await code.line(editor, "= fmul").waitFor();
});

scenario("the status item chooses the compiler", "status.ll", async (example) => {
  await useSlowCompiler(example);
  await code.compilerItem.click();
  await code.pick("(embedded)");
  await code.compilerItem.filter({ hasText: "embedded" }).waitFor();
  await waitFor("the setting", () => readFileSync(workspaceFile, "utf8").includes('"embedded"'));
});

scenario("each folder of a workspace can have its own compiler", "../second/own.ll", async (example) => {
  const settings = path.join(example.file, "../.vscode");
  await trustWorkspace(example);
  await configure({});
  mkdirSync(settings);
  try {
    const relative = path.relative(path.dirname(example.file), slowBin);
    writeFileSync(path.join(settings, "settings.json"), JSON.stringify({ "wavecheck.llvmBin": relative }));
    await code.compilerItem.filter({ hasText: slowBin }).waitFor();
    await new Example("shared.ll").open();
    await code.compilerItem.filter({ hasText: "embedded" }).waitFor();
  } finally {
    rmSync(settings, { recursive: true });
  }
});

scenario("the log tells of the test, and shows only on request", "log.ll", async () => {
  const log = code.page.locator(".output-view");
  assert(!(await log.isVisible()));
  await code.command("wavecheck: Show Log");
  await code.line(log, "log.ll").waitFor();
  await code.command("View: Toggle Panel Visibility");
});
