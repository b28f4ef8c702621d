// Drives VS Code as a user would: code-server on loopback, with no LLVM on its PATH, in Chromium.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

const timeout = 90_000;

/** The browser's, for code that runs there. */
declare function getComputedStyle(element: unknown, pseudo: string): { content: string };

export function environment(name: string): string {
  const value = process.env[name];
  if (value === undefined) {
    throw new Error(`${name} is not set; start the tests with test/run`);
  }
  return value;
}

export async function waitFor(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + timeout;
  while (!(await condition())) {
    if (Date.now() > deadline) {
      throw new Error(`timed out waiting for ${what}`);
    }
    await delay(100);
  }
}

/** What a desktop VS Code does, without the welcome pages, and with no requests to other hosts. */
const userSettings = {
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "workbench.enableExperiments": false,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "telemetry.telemetryLevel": "off",
  "git.enabled": false,
  "security.workspace.trust.untrustedFiles": "open",
  "workbench.editor.enablePreviewFromQuickOpen": false,
};

async function startCodeServer(): Promise<[ChildProcess, string]> {
  const scratch = environment("TEST_SCRATCH");
  const data = mkdtempSync(path.join(scratch, "user-"));
  mkdirSync(path.join(data, "User"));
  writeFileSync(path.join(data, "User/settings.json"), JSON.stringify(userSettings));
  const server = spawn(
    environment("TEST_CODE_SERVER"),
    [
      "--auth=none",
      "--bind-addr=127.0.0.1:0",
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-proxy",
      `--user-data-dir=${data}`,
      `--extensions-dir=${scratch}/extensions`,
    ],
    {
      env: { ...process.env, PATH: environment("TEST_PATH"), EXTENSIONS_GALLERY: "{}" },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    },
  );
  let log = "";
  for (const stream of [server.stdout, server.stderr]) {
    stream.on("data", (chunk: Buffer) => (log += chunk.toString()));
  }
  const address = () => /listening on (http:\S+)/.exec(log)?.[1];
  await waitFor("code-server", () => address() !== undefined || server.exitCode !== null);
  const url = address();
  if (url === undefined) {
    throw new Error(`code-server did not start:\n${log}`);
  }
  return [server, url];
}

export class Workbench {
  private constructor(
    private readonly server: ChildProcess,
    private readonly browser: Browser,
    readonly page: Page,
  ) {}

  static async start(workspace: string): Promise<Workbench> {
    const browser = await chromium.launch({
      executablePath: environment("TEST_CHROMIUM"),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const [server, url] = await startCodeServer();
    process.once("exit", () => server.kill());
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    page.setDefaultTimeout(timeout);
    await page.goto(`${url}?workspace=${encodeURIComponent(workspace)}`);
    await page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    const workbench = new Workbench(server, browser, page);
    // Cases go by this item to tell whether the workspace is trusted yet.
    await workbench.restrictedMode.waitFor();
    return workbench;
  }

  /** The language server, which is the one process below code-server with the argument `lsp`. */
  get serverProcess(): number {
    const group = String(this.server.pid);
    return Number.parseInt(execFileSync("pgrep", ["-g", group, "-f", " lsp$"], { encoding: "utf8" }));
  }

  async stop(): Promise<void> {
    await this.browser.close();
    if (this.server.pid !== undefined) {
      // The whole group, which has the extension host and the language server too.
      process.kill(-this.server.pid);
      await once(this.server, "exit");
    }
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
  }

  private get input(): Locator {
    return this.page.locator(".quick-input-box input");
  }

  /**
   * Filters the quick pick and takes the entry with this label. A list is drawn anew whenever results arrive, and a
   * click that begins on the old row and ends on the new one is no click. So this uses keys.
   */
  private async accept(filter: string, label: string | RegExp): Promise<void> {
    await this.input.fill(filter);
    const rows = this.page.locator(".quick-input-list .monaco-list-row", {
      has: this.page.locator(".label-name", { hasText: label }),
    });
    await rows.first().waitFor();
    // The rows of the unfiltered list have no highlights. A file that is named by its path has none either.
    await (path.isAbsolute(filter) ? rows : rows.locator(".highlight")).first().waitFor();
    await waitFor(`the entry ${String(label)}`, async () => {
      const isFocused = await rows.and(this.page.locator(".focused")).isVisible();
      await this.input.press(isFocused ? "Enter" : "ArrowDown");
      return isFocused;
    });
  }

  /** Chooses an entry of the quick pick that is open or about to open. */
  async pick(label: string): Promise<void> {
    await this.page.locator(".quick-input-list .label-name", { hasText: label }).first().waitFor();
    await this.accept(label, label);
  }

  async command(title: string): Promise<void> {
    await this.press("F1");
    await this.accept(`>${title}`, new RegExp(`^${title.replace(/[()]/g, "\\$&")}$`));
  }

  /** An editor takes the focus some time after it appears, and that would dismiss the next quick pick. */
  async waitForFocus(editor: Locator): Promise<void> {
    await editor.locator(":focus").waitFor({ state: "attached" });
  }

  async open(file: string): Promise<void> {
    await this.press("Control+p");
    await this.accept(file, path.basename(file));
    await this.waitForFocus(this.editor(path.basename(file)));
  }

  /** A button of an editor's title bar. The bar is drawn anew when a context key changes, as a list is. */
  async pressButton(name: string): Promise<void> {
    await this.page.locator(".editor-actions").getByRole("button", { name }).dispatchEvent("click");
  }

  tab(name: string | RegExp): Locator {
    return this.page.locator(".tabs-container .tab", { hasText: name });
  }

  /** Closes a test's tab, and drops unsaved changes. */
  async close(file: string): Promise<void> {
    const tab = this.tab(new RegExp(`^${path.basename(file)}[^:]*$`));
    await tab.click();
    await this.waitForFocus(this.editor(path.basename(file)));
    await this.command("View: Revert and Close Editor");
    await tab.waitFor({ state: "detached" });
  }

  /** Waits for the text that a view shows over its first line, which is none while it is up to date. */
  async waitForWarning(editor: Locator, warning: RegExp): Promise<void> {
    await waitFor(`the warning ${String(warning)}`, async () => {
      const shown = await editor
        .locator('.view-line [class*="ced-"]')
        .evaluateAll((spans) => spans.map((span) => getComputedStyle(span, "::before").content).join(""));
      return warning.test(shown.replaceAll("none", ""));
    });
  }

  /** Closes every editor and drops unsaved changes. */
  async closeEditors(): Promise<void> {
    await this.press("Escape", "Escape");
    await this.command("Notifications: Clear All Notifications");
    await this.command("View: Close All Editors");
    const dontSave = this.page.getByRole("button", { name: "Don't Save" });
    await waitFor("the editors to close", async () => {
      if (await dontSave.isVisible()) {
        await dontSave.click();
      }
      return (await this.page.locator(".tabs-container .tab").count()) === 0;
    });
  }

  /** The visible editor whose URI ends with `name`. */
  editor(name: string): Locator {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri$="${name}"]`);
  }

  /** A visible line of an editor. Monaco draws spaces as no-break spaces. */
  line(editor: Locator, text: string): Locator {
    return editor.locator(".view-line", { hasText: text }).first();
  }

  /** Puts the cursor of the active editor at a line and column, counted from 1. */
  async goTo(line: number, column: number): Promise<void> {
    await this.press("Control+g");
    await this.input.fill(`:${line}:${column}`);
    await this.page.locator(".quick-input-list", { hasText: new RegExp(`line ${line}\\b`) }).waitFor();
    await this.input.press("Enter");
    await this.page.locator(".statusbar-item", { hasText: `Ln ${line}, Col ${column}` }).waitFor();
    await this.waitForFocus(this.page.locator(".editor-instance"));
  }

  /** Waits until a decoration lies on the line with `text`. */
  async waitForDecoration(editor: Locator, selector: string, text: string): Promise<void> {
    await waitFor(`${selector} at ${text}`, async () => {
      const line = await this.line(editor, text).boundingBox();
      for (const decoration of await editor.locator(selector).all()) {
        const box = await decoration.boundingBox({ timeout: 1000 }).catch(() => null);
        if (line && box && Math.abs(box.y - line.y) < line.height / 2) {
          return true;
        }
      }
      return false;
    });
  }

  /** What tells most about a step that did not happen. */
  async describe(): Promise<string> {
    const shown = async (selector: string) =>
      JSON.stringify(await this.page.locator(selector).filter({ visible: true }).allInnerTexts());
    return [
      `tabs: ${await shown(".tabs-container .tab")}`,
      `notifications: ${await shown(".notification-list-item-message")}`,
      `quick input: ${await shown(".quick-input-list .label-name")}`,
      `status bar: ${await shown(".statusbar-item")}`,
    ].join("\n");
  }

  notification(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** The left side of the diff. */
  get original(): Locator {
    return this.page.locator(".monaco-diff-editor .editor.original");
  }

  get modified(): Locator {
    return this.page.locator(".monaco-diff-editor .editor.modified");
  }

  get restrictedMode(): Locator {
    return this.page.locator(".statusbar-item", { hasText: "Restricted Mode" });
  }

  get compilerItem(): Locator {
    return this.page.locator('[id="wavecheck.wavecheck.compiler"]');
  }

  async waitForVerdict(icon: "pass" | "error" | "loading"): Promise<void> {
    await this.compilerItem.locator(`.codicon-${icon}`).waitFor();
  }
}
