// Cases for the way from a report to a test: the graph, extraction and the debugger.

import { existsSync, writeFileSync } from "node:fs";
import { code, configure, scenario, trustWorkspace } from "./scenario";
import { environment, waitFor } from "./workbench";

const loop = `
define amdgpu_ps void @spin(i32 %n) {
  br label %again
again:
  %i = phi i32 [ 0, %0 ], [ %j, %again ]
  store volatile i32 %i, ptr addrspace(1) null
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, %n
  br i1 %more, label %again, label %finished
finished:
  ret void
}
`;

scenario("the graph marks a divergent loop, and a click goes to a block", "graph.ll", async (example) => {
  writeFileSync(example.file, example.disk + loop);
  await code.press("Control+End");
  await waitFor("the new function", async () => {
    await code.press("Control+End");
    return code.line(example.editor, "@spin").isVisible();
  });
  await example.goTo("icmp ult i32 %j");
  await code.command("wavecheck: Show Control-Flow Graph");
  const graph = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await graph.locator(".block.loop.divergent", { hasText: "s_cbranch_execnz" }).waitFor();
  await graph.locator(".edge.back").waitFor({ state: "attached" });
  await graph.locator(".block", { hasText: "(finished)" }).click();
  const line = example.disk.split("\n").indexOf("finished:") + 1;
  await code.page.getByText(`Ln ${line}, Col 1`).waitFor();
});

scenario("a pass is extracted from its view, and a function is debugged in gdb", "source.ll", async (example) => {
  await trustWorkspace(example);
  await configure({
    "wavecheck.llvmBin": environment("WAVECHECK_TEST_LLVM_BIN"),
    "terminal.integrated.gpuAcceleration": "off",
  });
  await code.compilerItem.filter({ hasNotText: "embedded" }).locator(".codicon-error").waitFor();
  await example.goTo("xor i32");
  await code.command("wavecheck: Show Function Pass by Pass");
  await code.pick("gfx900");
  await code.pick("si-fold-operands");
  await code.page.locator(".monaco-diff-editor .modified .view-line").first().waitFor();
  await code.command("wavecheck: Extract Function to a New Test");
  await code.line(code.editor("source-store_tag.mir"), "-run-pass=si-fold-operands").waitFor();
  await waitFor("the new test", () => existsSync(example.file.replace(".ll", "-store_tag.mir")));

  await code.editor("source-store_tag.mir").locator(".codelens-decoration a", { hasText: "Debug" }).click();
  const terminal = code.page.locator(".terminal-wrapper.active .xterm-rows");
  await terminal.filter({ hasText: "(gdb)" }).waitFor();
  await code.page.keyboard.type("run\n");
  await terminal.filter({ hasText: "V_XOR_B32" }).filter({ hasText: "exited normally" }).waitFor();
  await code.page.keyboard.type("quit\n");
  await terminal.waitFor({ state: "detached" });
  await configure({});
});
