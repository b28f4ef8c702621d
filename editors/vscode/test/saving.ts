// Cases for regeneration on save.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { code, configure, Example, hold, scenario, useSlowCompiler } from "./scenario";
import { environment } from "./workbench";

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

scenario("a save keeps the checks of committed code, and offers to replace them", "git/kept.ll", async (example) => {
  execFileSync(environment("TEST_COMMIT"), [path.dirname(example.file)]);
  const notice = code.notification("1 function fails");
  await example.goTo("xor i32");
  await example.append(" ; typed");
  await code.press("Control+s");
  await example.waitOnDisk("; typed");
  assert(example.disk.includes("v_add_f32"));
  await notice.getByRole("button", { name: "Preview" }).click();
  await code.line(code.modified, "v_sub_f32").waitFor();

  // The notice comes once for each time that the test is opened.
  await code.closeEditors();
  await example.open();
  await example.changeXorTo("and");
  await code.press("Control+s");
  await example.waitOnDisk("v_and_b32");
  assert(example.disk.includes("v_add_f32"));
  await notice.getByRole("button", { name: "Regenerate" }).click();
  await code.waitForVerdict("pass");
});

scenario("Auto Save does not regenerate, whatever else runs on save", "automatic.ll", async (example) => {
  const onSave = {
    "editor.formatOnSave": true,
    "editor.codeActionsOnSave": { "source.fixAll": "always" },
    "files.autoSaveDelay": 100,
  };
  try {
    await configure({ ...onSave, "files.autoSave": "afterDelay" });
    await example.changeXorTo("and");
    await example.waitOnDisk("= and");
    assert(example.disk.includes("v_xor_b32"));

    await configure({ ...onSave, "files.autoSave": "onFocusChange" });
    await example.append(" ; typed");
    await code.command("File: Focus on Files Explorer");
    await example.waitOnDisk("; typed");
    assert(example.disk.includes("v_xor_b32"));

    await example.open();
    await code.press("Control+s");
    await example.waitOnDisk("v_and_b32");
  } finally {
    await configure({});
  }
});

let stalls = 0;

/** Saves an edit while the compiler is stalled. */
async function saveSlowly(example: Example): Promise<void> {
  await useSlowCompiler(example);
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

scenario("typing after a slow save keeps the checks to the file, with no conflict", "typing.ll", async (example) => {
  await saveSlowly(example);
  await example.append(" ; typed");
  rmSync(hold);
  await example.waitOnDisk("v_and_b32");
  assert(example.passes && !example.disk.includes("; typed"));
  await code.waitForDecoration(example.editor, ".squiggly-error", "v_xor_b32");

  await code.press("Control+s");
  await example.waitOnDisk("; typed");
  await example.waitOnDisk("v_and_b32");
});

scenario("a test of llvm-mc is regenerated", "beside.ll", async (other) => {
  // The embedded compiler of a plain build has no llvm-mc.
  await useSlowCompiler(other);
  await code.closeEditors();
  const example = new Example("save.s");
  await example.open();
  await code.press("Control+s");
  await example.waitOnDisk("v_xor_b32_e32");
  assert(example.passes);
});
