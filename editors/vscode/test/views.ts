// Cases for the views.

import { code, scenario } from "./scenario";

const link = '.view-overlays [class*="TextEditorDecorationType"]';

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
