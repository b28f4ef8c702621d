// Cases for the Testing view.

import assert from "node:assert/strict";
import { code, Example, scenario, trustWorkspace } from "./scenario";

const closed = new Example("../second/suite/closed.ll");
const outside = new Example("../outside.ll");
const unsaved = new Example("unsaved.ll");

scenario("the Testing view runs tests and updates the failing ones, open or not", "testing.ll", async (example) => {
  await trustWorkspace(example);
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
