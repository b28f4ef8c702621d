// Cases for what an open test shows, and for the server and compiler behind it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { code, scenario, useSlowCompiler, workspaceFile } from "./scenario";
import { waitFor } from "./workbench";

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

scenario("the log has the jobs, and shows only on request", "log.ll", async () => {
  const log = code.page.locator(".output-view");
  assert(!(await log.isVisible()));
  await code.command("wavecheck: Show Log");
  await code.line(log, "-mtriple=amdgpu").waitFor();
  await code.command("View: Toggle Panel Visibility");
});
