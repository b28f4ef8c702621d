// Cases for the Testing view.

import assert from "node:assert/strict";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { code, configure, Example, hold, scenario, slowBin, trustWorkspace } from "./scenario";
import { waitFor } from "./workbench";

scenario("the Testing view runs tests and updates the failing ones, open or not", "testing.ll", async (example) => {
  const closed = new Example("../second/suite/closed.ll");
  const outside = new Example("../outside.ll");
  const unsaved = new Example("unsaved.ll");
  await trustWorkspace(example);
  await configure({});
  await example.editor.locator(".testing-run-glyph.codicon-testing-failed-icon").waitFor();
  await code.command("Testing: Focus on Test Explorer View");
  const suite = code.page.locator(".test-explorer .monaco-list-row", { hasText: "suite" });
  await suite.waitFor();
  await code.command("Test: Run All Tests");
  await suite.locator(".computed-state.codicon-testing-failed-icon").waitFor();

  const stale = outside.disk;
  await outside.open();
  await outside.editor.locator(".testing-run-glyph.codicon-testing-failed-icon").waitFor();
  await unsaved.open();
  await unsaved.changeXorTo("and");
  await code.command("wavecheck: Update Failing Tests");
  await suite.locator(".computed-state.codicon-testing-passed-icon").waitFor();
  await example.waitOnDisk("v_sub_f32");
  assert(example.passes && closed.passes);
  await code.line(unsaved.editor, "v_and_b32").waitFor();
  assert.deepEqual([outside.disk, unsaved.disk], [stale, stale]);
});

/** Shows only the tests whose names contain `text`, so that their rows are on the screen. */
async function filterTests(example: Example, text: string): Promise<void> {
  await trustWorkspace(example);
  await code.command("Testing: Focus on Test Explorer View");
  const filter = code.page.locator(".test-explorer .suggest-input-container");
  await filter.click();
  await code.waitForFocus(filter);
  await code.press("Control+a");
  await code.page.keyboard.insertText(text);
}

const row = (name: string, icon = "") =>
  code.page.locator(".test-explorer .monaco-list-row", {
    hasText: name,
    has: code.page.locator(`.computed-state${icon}`),
  });
const [passed, failed] = [".codicon-testing-passed-icon", ".codicon-testing-failed-icon"];

async function expand(directory: string): Promise<void> {
  // The filter takes effect a moment after the last key.
  const directories = code.page.locator('.test-explorer .monaco-list-row[aria-level="1"]');
  await waitFor("the filter", async () => (await directories.count()) === 1);
  await row(directory).first().waitFor();
  await code.page.locator(".test-explorer .monaco-list").focus();
  await code.press("Home", "ArrowRight");
}

scenario("a verdict outlives neither discarded edits nor its compiler", "expiry.ll", async (example) => {
  await configure({});
  await filterTests(example, "expiry");
  await expand("café tests");
  await example.open();
  await code.command("wavecheck: Regenerate Checks");
  await row("expiry.ll", passed).waitFor();
  await code.close(example.file);
  await row("expiry.ll", failed).waitFor();
  await code.command("wavecheck: Update Failing Tests");
  await example.waitOnDisk("v_sub_f32");
  await code.command("Test: Run All Tests");
  await row("expiry.ll", `${passed}:not(.retired)`).waitFor();

  await configure({ "wavecheck.llvmBin": slowBin });
  await row("expiry.ll", `${passed}.retired`).waitFor();
});

scenario(
  "Run All has new and renamed tests, can be cancelled, and opens the first failure",
  "all.ll",
  async (example) => {
    await configure({ "wavecheck.llvmBin": slowBin });
    await filterTests(example, "moved");
    const old = new Example("old/moved.ll");
    await row("old").waitFor();
    renameSync(path.dirname(old.file), path.join(old.file, "../../renamed"));
    const added = new Example("added/moved.ll");
    added.write(added.disk.replace("= xor", "= mul"));

    writeFileSync(hold, "");
    await code.command("Test: Run All Tests");
    const working = ":is(.codicon-testing-queued-icon, .codicon-loading, .codicon-modifier-spin)";
    await row("added", working).waitFor();
    await code.command("Test: Cancel Test Run");
    await row("added", `:not(${working}, ${failed})`).waitFor();
    rmSync(hold);

    await configure({});
    await code.command("Test: Run All Tests");
    await row("renamed", failed).waitFor();
    await row("added", failed).waitFor();
    await filterTests(example, "added");
    await row("renamed").waitFor({ state: "detached" });
    await expand("added");
    await row("moved.ll", failed).dblclick();
    const first = added.disk.slice(0, added.disk.indexOf("v_add_f32")).split("\n").length;
    await code.page.locator(".statusbar-item", { hasText: `Ln ${first},` }).waitFor();
  },
);
