// Prints a line for each case, and the tally at the end.

import type { TestEvent } from "node:test/reporters";
import { inspect } from "node:util";

export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  let passed = 0;
  let failed = 0;
  for await (const event of events) {
    if (event.type === "test:pass" && !event.data.skip) {
      passed++;
      yield `ok    ${event.data.name} (${Math.round(event.data.details.duration_ms / 1000)} s)\n`;
    } else if (event.type === "test:fail") {
      failed++;
      yield `FAIL  ${event.data.name}\n${inspect(event.data.details.error.cause)}\n`;
    }
  }
  yield `${passed} passed, ${failed} failed\n`;
  if (passed === 0) {
    process.exitCode = 1;
  }
}
