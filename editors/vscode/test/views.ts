// Cases for the views.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { code, type Example, hold, scenario, useSlowCompiler } from "./scenario";

const link = '.view-overlays [class*="TextEditorDecorationType"]';

scenario("the assembly view follows the cursor both ways, edits and the RUN line", "linked.ll", async (example) => {
  const assembly = code.editor("linked.assembly.amdgcn");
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
  await code.line(code.original, "global_store_dword").waitFor();
  await code.line(code.modified, "global_store_b32").waitFor();
});

scenario("a pass is shown as a diff, and a function as a reproducer", "passes.ll", async (example) => {
  await example.goTo("xor i32");
  await code.command("wavecheck: Show Function Pass by Pass");
  await code.pick("gfx900");
  await code.pick("isel");
  await code.line(code.modified, "V_XOR_B32").waitFor();
  await code.waitForFocus(code.modified);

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
    await code.line(code.modified, "v_sub_f32").waitFor();
    await code.pressButton(button);
    await code.line(example.editor, check).waitFor();
    await code.waitForFocus(example.editor);
  }
  await code.waitForVerdict("pass");
});

/** Moves the diff that has just opened beside its test, and goes back to that. */
async function putDiffBeside(example: Example): Promise<void> {
  await code.waitForFocus(code.modified);
  await code.command("View: Move Editor into Group Below");
  await example.editor.waitFor();
  await code.press("Control+1");
  await code.waitForFocus(example.editor);
}

scenario("a pass follows edits, and steps on in a tab that names its RUN line", "steps.ll", async (example) => {
  await example.goTo("xor i32");
  await code.command("wavecheck: Show Function Pass by Pass");
  await code.pick("gfx1100");
  await code.pick("isel");
  const tab = code.tab(/@store_tag: gfx1100, \d+\/\d+: /);
  await tab.filter({ hasText: "amdgpu-isel" }).waitFor();
  await putDiffBeside(example);
  await example.changeXorTo("and");
  await code.line(code.original, "= and i32").waitFor();

  await code.press("Control+2");
  await code.pressButton("Next Pass");
  await tab.filter({ hasText: "amdgpu-isel" }).waitFor({ state: "detached" });
  await tab.waitFor();
  await code.waitForFocus(code.modified);
  await code.press("Alt+PageUp");
  await tab.filter({ hasNotText: "amdgpu-isel" }).waitFor({ state: "detached" });
  await code.line(code.original, "= and i32").waitFor();
  assert.equal(await code.tab(/./).count(), 2);
});

scenario("a comparison keeps its function and RUN lines, or says why not", "held.ll", async (example) => {
  await example.goTo("add i32 %count");
  await code.command("wavecheck: Compare Two RUN Lines");
  await code.tab("@clamp_index: gfx900 against gfx1100").waitFor();
  await putDiffBeside(example);

  await example.replace("add i32", "oops");
  await code.waitForWarning(code.modified, /Last good output/);
  await code.press("Control+z");
  await code.waitForWarning(code.modified, /^$/);

  await example.goTo("define i32 @clamp_index");
  await code.press(...Array.from({ length: 20 }, () => "Shift+ArrowDown"), "Delete");
  await code.line(code.modified, "@clamp_index is no longer in the test").waitFor();
  await code.press("Control+z");
  await code.line(code.modified, "v_min_u32").waitFor();

  await example.replace("11.00", "12.00");
  await code.tab("gfx900 against gfx1100").waitFor({ state: "detached" });
  await example.goTo("; RUN");
  await code.page.keyboard.insertText("; RUN: llc -mtriple=amdgpu10.30 < %s\n");
  // This edit shows when the view has caught up. The line above has moved the place down by one.
  await code.goTo(example.disk.slice(0, example.disk.indexOf("%count, -1")).split("\n").length + 1, 1);
  await example.append("5");
  await code.line(code.original, "v_add_u32_e32 v1, -15").waitFor();
  await code.line(code.modified, "s_wait_loadcnt").waitFor();
  await code.tab("@clamp_index: gfx900 against gfx1200").waitFor();
});

scenario("a preview is accepted after its test is closed", "accepted.ll", async (example) => {
  await code.command("wavecheck: Preview Regeneration");
  await code.waitForFocus(code.modified);
  await code.close(example.file);
  await code.waitForWarning(code.modified, /the test is closed/);
  await code.pressButton("Accept New Checks");
  await code.waitForFocus(example.editor);
  await code.waitForVerdict("pass");
});

scenario(
  "views have names of their own, and choose a RUN line after the test is closed",
  "orphan.ll",
  async (example) => {
    const assembly = code.editor("orphan.assembly.amdgcn");
    await example.goTo("xor i32");
    await code.command("wavecheck: Show Output of a RUN Line");
    await code.pick("gfx900");
    await code.tab("orphan.gfx900.output.amdgcn").waitFor();
    await code.command("wavecheck: Show Assembly");
    await code.line(assembly, "global_store_dword").waitFor();

    await code.close(example.file);
    await code.waitForWarning(assembly, /the test is closed/);
    await code.waitForFocus(assembly);
    await code.pressButton("Choose RUN Line");
    await code.pick("gfx1100");
    await code.line(assembly, "global_store_b32").waitFor();
    await code.waitForWarning(assembly, /^$/);
  },
);

scenario("a view is out of date while the compiler works, and outlives a killed server", "late.ll", async (example) => {
  const assembly = code.editor("late.assembly.amdgcn");
  await useSlowCompiler(example);
  await example.goTo("xor i32");
  await code.command("wavecheck: Show Assembly");
  await code.line(assembly, "v_xor_b32").waitFor();
  writeFileSync(hold, "");
  await example.changeXorTo("sub");
  await code.waitForWarning(assembly, /Out of date/);

  process.kill(code.serverProcess, "SIGKILL");
  rmSync(hold);
  await code.line(assembly, "v_sub_u32").waitFor();
  await code.waitForWarning(assembly, /^$/);
  await code.waitForVerdict("error");
});
