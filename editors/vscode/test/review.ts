// The case for reviewing a change from git.

import { execFileSync } from "node:child_process";
import * as path from "node:path";
import { code, scenario } from "./scenario";
import { environment } from "./workbench";

scenario("a change from git is a tree that leads to each function's diff", "../second/review.ll", async (example) => {
  execFileSync(environment("TEST_COMMIT"), [path.dirname(example.file)]);
  example.write(example.disk.replace("; GFX9-NEXT:    v_min", "; GFX9-NEXT:    v_mov_b32_e32 v7, 0\n$&"));
  await code.command("wavecheck: Review a Change from Git");
  await code.page.locator(".quick-input-message", { hasText: "A commit to compare" }).waitFor();
  await code.press("Enter");
  await code.page.getByRole("treeitem", { name: "Regressions" }).waitFor();
  await code.page.locator(".customview-tree .monaco-list-row", { hasText: "@clamp_index" }).click();
  await code.line(code.modified, "v_mov_b32_e32 v7").waitFor();
  await code.tab("@clamp_index, GFX9: +1 instruction").waitFor();
});
